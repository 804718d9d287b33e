import { tmpdir } from 'node:os';
import { freePort, startProcess } from './process.js';
import { tools } from './tools.js';

export type Valkey = Awaited<ReturnType<typeof startValkey>>;

export async function startValkey(settings: string[] = []) {
  const port = await freePort();
  const launch = async () => {
    const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dbfilename', `stackd-${port}.rdb`];
    const started = startProcess(tools.valkey, [...args, ...settings], { cwd: tmpdir() });
    await started.until(() => started.output().includes('Ready to accept connections'));
    return started;
  };
  let server = await launch();
  const kill = () => server.kill();

  return {
    url: `redis://127.0.0.1:${port}`,
    signal: (signal: NodeJS.Signals) => server.signal(signal),
    kill,
    /** Starts it again on the same port, empty, after killing it if it still runs. */
    async restart() {
      await kill();
      server = await launch();
    },
    stop: kill,
  };
}
