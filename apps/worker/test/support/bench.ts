import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Assignment, EngineRelease, Task } from '#contracts';
import { startWorker, WorkerSettings } from '#worker';
import { startStackd } from '../../../../test/support/cli.js';
import type { SmallDisk } from '../../../../test/support/small-disk.js';
import { temporaryDirectory } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';
import { StandInJob, startStandIn, type Stored, WORKER_TOKEN } from './stand-in.js';

export type Bench = Awaited<ReturnType<typeof startBench>>;
export type JobOptions = Partial<Assignment & Pick<StandInJob, 'ephemeral' | 'refuse'> & { pool: string }>;

/** Every job can read this folder. */
export const gates = temporaryDirectory();

/** A stand-in server, for workers to be started on. */
export async function startBench() {
  const server = await startStandIn();
  const workers: { close(): Promise<unknown> }[] = [];

  function settings(overrides: Partial<WorkerSettings>) {
    const folder = temporaryDirectory();
    return WorkerSettings.parse({
      serverUrl: server.url,
      workerToken: WORKER_TOKEN,
      engines: [tools.terraform, tools.tofu],
      dataDir: join(folder, 'data'),
      workDir: join(folder, 'work'),
      providerMirror: tools.providerMirror,
      // Wrappers of the engine run the real one.
      sandboxPaths: [tools.terraform, tools.tofu, gates],
      // Jobs call stand-ins there.
      network: { allow: ['localhost'] },
      concurrency: 4,
      logLevel: 'silent',
      drainSeconds: 0,
      interruptGraceSeconds: 30,
      ...overrides,
    });
  }

  return {
    server,
    settings,
    /** Each has a pool of its own unless one is given. */
    async startWorker(overrides: Partial<WorkerSettings> = {}) {
      const chosen = settings({ pool: randomUUID(), ...overrides });
      const worker = await startWorker(chosen);
      workers.push(worker);
      return { ...chosen, close: () => worker.close() };
    },
    /** A process that keeps all its files on the disk, its log included. */
    async startWorkerOn(disk: SmallDisk, pool: string) {
      const env = {
        STACKD_SERVER_URL: server.url,
        STACKD_WORKER_TOKEN: WORKER_TOKEN,
        STACKD_POOL: pool,
        STACKD_DATA_DIR: disk.path,
        STACKD_PROVIDER_MIRROR: tools.providerMirror,
        STACKD_SANDBOX_PATH: gates,
        STACKD_CONCURRENCY: '4',
      };
      const before = new Set(server.workers.keys());
      const worker = startStackd(['worker', '--engine', tools.terraform, '--engine', tools.tofu], {
        env,
        through: (program, rest) => disk.through('sh', ['-c', 'exec "$@" >> "$0/log"', disk.path, program, ...rest]),
      });
      workers.push({ close: worker.kill });
      await worker.until(() => [...server.workers].some(([id, each]) => each.pool === pool && !before.has(id)));
      return worker;
    },
    async enqueue(engine: EngineRelease, task: Task, stored: Stored, options: JobOptions) {
      const { pool = 'default', ephemeral = {}, refuse = () => undefined, ...terms } = options;
      const defaults = { runId: 'run', timeLimitSeconds: 100, leaseSeconds: 6, sealingKey: server.sealingKey };
      const job = Object.assign(new StandInJob({ ...defaults, engine, task, ...terms }, stored), { ephemeral, refuse });
      server.enqueue(job, pool);
      return job;
    },
    async stop() {
      server.outage.on = false;
      await Promise.all(workers.map((worker) => worker.close()));
      server.close();
    },
  };
}
