import { freePort, startProcess } from './process.js';
import { tools } from './tools.js';

export type Moto = Awaited<ReturnType<typeof startMoto>>;

/** An imitation of AWS on a loopback port. It takes any credentials, and its account is 123456789012. */
export async function startMoto() {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = startProcess(tools.moto, ['--host', '127.0.0.1', '--port', String(port)]);
  await server.until(() => server.output().includes('Running on'));

  return {
    url,
    /** Points the AWS provider here. An engine under stackd needs `--pass-env` for each name. */
    env: { AWS_ENDPOINT_URL: url, AWS_ACCESS_KEY_ID: 'testing', AWS_SECRET_ACCESS_KEY: 'testing' },
    /** Has a line for each request. */
    output: () => server.output(),
    stop: () => server.kill(),
  };
}
