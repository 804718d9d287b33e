import pino from 'pino';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { StackdClient, type UpdateStack } from '#contracts';
import { stackd } from '../../apps/cli/test/support/command-line.js';
import { followDatabaseClock, Logger, Periodic, type ServerSettings } from '../../apps/server/src/platform/index.js';
import { ADMIN_TOKEN, useServers, WORKER_TOKEN } from '../../apps/server/test/support/server.js';
import { installFakeClock } from './fake-clock.js';
import { callAsWorker, type ScriptedWorker, startScriptedWorker, type WorkerScript } from './scripted-worker.js';
import { createStack } from './stacks.js';

export const LEASE_SECONDS = 30;

export type InProcessServer = Awaited<ReturnType<typeof startServer>>;

interface Options {
  serverCount?: number;
  settings?: () => Promise<Partial<ServerSettings>>;
}

/**
 * An installation for a file of the database tier: servers in this process, scripted workers and a fake clock.
 * The clock is the whole process's, so its tests run one at a time.
 */
export function useInProcess({ serverCount = 1, settings: overrides }: Options = {}) {
  const factory = useServers();
  const servers: InProcessServer[] = [];
  const workers = new Set<ScriptedWorker>();
  let putForward: (seconds: number) => Promise<void>;

  beforeAll(async () => {
    const settings = await factory.newSettings({ leaseSeconds: LEASE_SECONDS, ...(await overrides?.()) });
    putForward = await installFakeClock(settings.databaseUrl);
    while (servers.length < serverCount)
      servers.push(await startServer(factory, { ...settings, publicUrl: servers[0]?.url }));
  });

  /** Runs every timer loop of every server once. */
  async function tick() {
    await Promise.all(servers.flatMap(({ app }) => app.get(Periodic).loops.map((loop) => loop.run())));
  }

  /** The servers take a jump of half a lease or more for an outage of their own, and end no lease for it. */
  async function jump(seconds: number) {
    await putForward(seconds);
    await followDatabaseClock(servers[0]!.db);
    await Promise.all([...workers].map((worker) => worker.heartbeat()));
  }

  return {
    servers,
    get server() {
      return servers[0]!;
    },
    stack: (settings?: UpdateStack) => createStack(servers[0]!.client, settings),
    /** It stops when the test ends. */
    async startWorker(script?: WorkerScript, { url } = servers[0]!) {
      const worker = await startScriptedWorker({ url, workerToken: WORKER_TOKEN }, script);
      workers.add(worker);
      onTestFinished(async () => {
        workers.delete(worker);
        await worker.stop();
        expect(worker.errors).toEqual([]);
      });
      return worker;
    },
    tick,
    jump,
    /** Lets time pass in steps that are short enough for leases to run out, with all timers firing at each. */
    async pass(seconds: number) {
      const step = LEASE_SECONDS / 4;
      await tick();
      for (let left = seconds; left > 0; left -= step) {
        await jump(Math.min(step, left));
        await tick();
      }
    },
  };
}

async function startServer(factory: ReturnType<typeof useServers>, settings: ServerSettings) {
  const server = await factory.start(settings);
  const { url } = server;
  let output = '';
  const stream = { write: (line: string) => void (output += line) };
  Object.assign(server.app.get(Logger), { [pino.symbols.streamSym]: stream, level: 'info' });
  return {
    ...server,
    token: ADMIN_TOKEN,
    workerToken: WORKER_TOKEN,
    client: new StackdClient({ url, token: ADMIN_TOKEN }),
    /** Runs a command in this process. */
    cli: (args: string[], { token = ADMIN_TOKEN, input }: { token?: string; input?: string } = {}) =>
      stackd(args, { url, input, env: { STACKD_TOKEN: token } }),
    callAsWorker: (token: string, route: string, json?: object) => callAsWorker(url, token, route, json),
    /** Its log since it started. */
    output: () => output,
  };
}
