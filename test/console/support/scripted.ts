import { beforeAll, expect, onTestFinished } from 'vitest';
import { StackdClient, type UpdateStack } from '#contracts';
import { stackd } from '../../../apps/cli/test/support/command-line.js';
import {
  ADMIN_TOKEN,
  type TestServer,
  useServersWithOwnPostgres,
  WORKER_TOKEN,
} from '../../../apps/server/test/support/server.js';
import { startScriptedWorker, type WorkerScript } from '../../support/scripted-worker.js';
import { createStack } from '../../support/stacks.js';
import { useBrowser } from './browser.js';

/** A server in this process, workers that run no engine, and one browser. */
export function useScripted() {
  const servers = useServersWithOwnPostgres();
  const open = useBrowser();
  const here = {
    server: undefined as unknown as TestServer,
    client: undefined as unknown as StackdClient,
    stack: (settings?: UpdateStack) => createStack(here.client, settings),
    visit: (path: string, options: Parameters<typeof open>[1] = {}) =>
      open(here.server.url + path, { token: ADMIN_TOKEN, ...options }),
    cli: (args: string[]) => stackd(args, { url: here.server.url, env: { STACKD_TOKEN: ADMIN_TOKEN } }),
    /** It stops when the test ends. */
    async startWorker(script?: WorkerScript) {
      const worker = await startScriptedWorker({ url: here.server.url, workerToken: WORKER_TOKEN }, script);
      onTestFinished(async () => {
        await worker.stop();
        expect(worker.errors).toEqual([]);
      });
    },
  };
  beforeAll(async () => {
    here.server = await servers.start(await servers.newSettings());
    here.client = new StackdClient({ url: here.server.url, token: ADMIN_TOKEN });
  });
  return here;
}
