import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { withClient } from '../apps/cli/src/daemon/postgres/connection.js';
import { accessTo, repository, stackdProgram } from './support/cli.js';
import { startPostgres } from './support/postgres.js';
import { freePort, startProcess } from './support/process.js';
import { temporaryDirectory } from './support/stack-files.js';
import { tools } from './support/tools.js';

const hex = () => randomBytes(32).toString('hex');
const variables = {
  POSTGRES_PASSWORD: hex(),
  VALKEY_PASSWORD: hex(),
  STACKD_ADMIN_TOKEN: hex(),
  STACKD_WORKER_TOKEN: hex(),
  STACKD_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
  STACKD_PUBLIC_URL: 'https://stackd.example.com',
};

function composeConfig(env: NodeJS.ProcessEnv) {
  const args = ['--file', path.join(repository, 'docker-compose.yml'), '--env-file', '/dev/null'];
  return startProcess(tools.dockerCompose, [...args, 'config', '--format', 'json'], { env }).result();
}

const { services } = JSON.parse((await composeConfig(variables)).stdout);

it.each(Object.keys(variables))('has no default for %s', async (name) => {
  const { status, stderr } = await composeConfig({ ...variables, [name]: undefined });
  expect(status).not.toBe(0);
  expect(stderr).toContain(name);
});

it.each(Object.keys(services))('checks the health of %s, and does not run it as root', (name) => {
  expect(services[name].healthcheck.test).not.toHaveLength(0);
  expect(services[name].user).toMatch(/^(node|postgres|valkey)$/);
});

it('gives workers no key, no admin token and no route to the database or the queue', () => {
  for (const name of ['POSTGRES_PASSWORD', 'VALKEY_PASSWORD', 'STACKD_ADMIN_TOKEN', 'STACKD_ENCRYPTION_KEY'] as const) {
    expect(JSON.stringify(services.worker)).not.toContain(variables[name]);
  }
  const closed = { ...services.postgres.networks, ...services.valkey.networks };
  expect(Object.keys(services.worker.networks).filter((network) => network in closed)).toEqual([]);
});

it('deploys the quick start with the same commands and variables, as plain processes', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  await withClient(postgres.url, async (client) => {
    const { POSTGRES_USER: user, POSTGRES_PASSWORD: password } = services.postgres.environment;
    await client.query(`CREATE ROLE ${user} LOGIN PASSWORD '${password}'`);
    await client.query(`CREATE DATABASE ${user} OWNER ${user}`);
  });
  const [valkeyPort, serverPort] = [await freePort(), await freePort()];

  /** What Docker would see to: the names of hosts, the ports, the volumes and the image's programs. */
  const onThisMachine = (text: string) =>
    text
      .replaceAll('$$', '$')
      .replace('@postgres:5432', `@${new URL(postgres.url).host}`)
      .replace('@valkey:6379', `@127.0.0.1:${valkeyPort}`)
      .replace('//server:7420', `//127.0.0.1:${serverPort}`)
      .replace(/^7420$/, String(serverPort))
      .replace(/^0\.0\.0\.0$/, '127.0.0.1')
      .replace('valkey-server -', `valkey-server - --bind 127.0.0.1 --port ${valkeyPort}`)
      .replace('valkey-cli', `valkey-cli -p ${valkeyPort}`)
      .replace(/^\/var\/lib\/stackd$/, () => temporaryDirectory())
      .replace(/^stackd$/, stackdProgram);

  async function up({ environment, command, healthcheck }: any, entrypoint: string[] = []) {
    const settings = Object.entries<string>(environment).map(([name, value]) => [name, onThisMachine(value)]);
    const env = { ...Object.fromEntries(settings), PATH: `${path.dirname(tools.tofu)}:${process.env.PATH}` };
    const start = (words: string[]) => {
      const [program, ...args] = words.map(onThisMachine);
      return startProcess(program!, args, { env, cwd: temporaryDirectory() });
    };
    const service = start([...entrypoint, ...command]);
    onTestFinished(async () => {
      await service.kill();
    });
    const [form, ...check] = healthcheck.test;
    await service.until(async () => (await start(form === 'CMD' ? check : ['sh', '-c', ...check]).exited) === 0);
    return service;
  }

  await up(services.valkey);
  const server = await up(services.server, ['stackd']);
  const worker = await up(services.worker, ['stackd']);
  const { cli } = accessTo(`http://127.0.0.1:${serverPort}`, variables.STACKD_ADMIN_TOKEN);
  const { json } = await cli(['apply', path.join(repository, 'examples/quickstart'), '--auto-approve', '--json']);
  expect(json).toMatchObject({ diagnostics: [], runs: [{ status: 'applied' }] });
  expect([await worker.stop(), await server.stop()]).toEqual([0, 0]);
});
