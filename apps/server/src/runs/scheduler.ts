import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { ProblemError, isFinal } from '#contracts';
import { JobQueue } from '#queue';
import { lockName } from '../database/advisory-lock.js';
import { Database } from '../database/database.js';
import { isDatabaseAway } from '../database/errors.js';
import { Notifications } from '../database/notifications.js';
import { Sealer } from '../encryption/sealer.js';
import { Logger } from '../logger.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { lockedDeployment } from '../state/deployment-lock.js';
import { WORKERS_CHANNEL } from '../workers/workers.service.js';
import { OpenRun, type RunRow } from './open-run.js';
import { Pacer } from './pacer.js';
import { Applying } from './phases/applying.js';
import { Planning } from './phases/planning.js';
import { Starting } from './phases/starting.js';
import { stopIfRolloutFailed } from './rollout.js';
import { RunEvents } from './run-events.js';
import { STALE, UNFINISHED_RUN, finish } from './run-lifecycle.js';

/** Leaves most of the database's connections to requests. */
const PASSES_AT_ONCE = 4;

/** A pass that keeps failing for another reason than an outage has met a bug, which must not leave its run stuck. */
const FAILURES_BEFORE_GIVING_UP = 3;

/** What a run's locks are chosen by. It never changes. */
const FIXED_PARTS = { deploymentId: true, configurationId: true, rollout: true } as const;

/** Moves runs on. Each pass is one transaction, which any server may make at any time. */
@Injectable()
export class Scheduler implements OnModuleInit, BeforeApplicationShutdown {
  readonly #limit = pLimit(PASSES_AT_ONCE);
  readonly #woken = new Set<string>();
  readonly #passes = new Map<string, Promise<void>>();
  readonly #failures = new Map<string, number>();
  readonly #pacer = new Pacer((runId) => this.wake(runId));
  readonly #fixedParts = new LRUCache<string, Pick<RunRow, keyof typeof FIXED_PARTS>>({
    max: 1000,
    fetchMethod: async (id) => (await this.db.run.findUnique({ where: { id }, select: FIXED_PARTS })) ?? undefined,
    ignoreFetchAbort: true,
  });
  #stopping = false;

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly queue: JobQueue,
    private readonly notifications: Notifications,
    private readonly configurations: ConfigurationStore,
    private readonly events: RunEvents,
    private readonly starting: Starting,
    private readonly planning: Planning,
    private readonly applying: Applying,
    private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.notifications.listen(WORKERS_CHANNEL, () => this.wakeAll());
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#stopping = true;
    await Promise.all(this.#passes.values());
  }

  /** However often a run is woken during a pass, one more pass follows. */
  wake(runId: string): void {
    if (this.#stopping) return;
    this.#woken.add(runId);
    if (!this.#passes.has(runId)) this.#passes.set(runId, this.#passWhileWoken(runId));
  }

  jobEnded(runId: string): void {
    this.#pacer.jobEnded(runId);
  }

  async wakeAll(): Promise<void> {
    const where = { ...UNFINISHED_RUN, status: { not: 'awaiting_approval' } };
    for (const { id } of await this.db.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } }))
      this.wake(id);
  }

  /** Opens a run under its locks, and after the commit queues its new jobs and wakes whom it asked for. */
  async withRun<Result>(id: string, work: (run: OpenRun) => Promise<Result>): Promise<Result> {
    const fixed = await this.#fixedParts.fetch(id);
    if (!fixed) throw new ProblemError('not_found', `There is no run ${id}.`);
    const source = await this.configurations.load(fixed.configurationId);

    const { run, result, statusBefore } = await this.db.$transaction(async (tx) => {
      if (fixed.rollout) await lockName(tx, fixed.rollout);
      const deployment = await lockedDeployment(tx, fixed.deploymentId);
      const row = await tx.run.findUniqueOrThrow({ where: { id }, include: { stack: true } });
      const opened = new OpenRun(tx, { ...row, deployment }, source, this.sealer);
      const outcome = { run: opened, statusBefore: opened.status, result: await work(opened) };
      await opened.save();
      await this.events.append(tx, id, opened.events);
      return outcome;
    });

    const { stack, deployment, status } = run.row;
    if (status !== statusBefore)
      this.logger.info({ runId: id, stack: stack.name, deployment: deployment.name, status }, 'A run moved on');
    for (const other of run.runsToWake) this.wake(other);
    // The reconciler sends again what the queue misses, so nothing waits for the queue here.
    Promise.all(run.newJobs.map((job) => this.queue.enqueue(job.queue, job.id, job.priority))).catch((err: unknown) =>
      this.logger.warn({ err, runId: id }, 'Could not queue jobs yet'),
    );
    return result;
  }

  async #passWhileWoken(runId: string): Promise<void> {
    do {
      await this.#limit(() => this.#pacer.around(runId, () => this.#pass(runId)));
    } while (this.#woken.has(runId) && !this.#stopping);
    this.#passes.delete(runId);
  }

  /** Gives the run's backlog. */
  async #pass(runId: string): Promise<number> {
    this.#woken.delete(runId);
    if (this.#stopping) return 0;
    const failures = this.#failures.get(runId) ?? 0;
    try {
      const backlog = await this.withRun(runId, async (run) => {
        await (failures < FAILURES_BEFORE_GIVING_UP ? this.#advance(run) : giveUp(run));
        return run.backlog;
      });
      this.#failures.delete(runId);
      return backlog;
    } catch (err) {
      this.logger.error({ err, runId }, 'Could not move a run on');
      if (!isDatabaseAway(err)) this.#failures.set(runId, failures + 1);
      return 0;
    }
  }

  async #advance(run: OpenRun): Promise<void> {
    for (let before; before !== run.status;) {
      before = run.status;
      await this.#step(run);
    }
  }

  async #step(run: OpenRun): Promise<unknown> {
    if (isFinal(run.status)) return undefined;
    if (run.status === 'applying') return this.applying.advance(run);
    if (run.row.stop) return finish(run, 'cancelled', run.row.reason);
    if (run.status === 'queued') return this.starting.advance(run);
    if (run.status === 'planning') return this.planning.advance(run);
    if (run.status === 'approved') return this.applying.begin(run);
    return run.isStale ? finish(run, 'stale', STALE) : stopIfRolloutFailed(run);
  }
}

async function giveUp(run: OpenRun): Promise<void> {
  const applying = await run.tx.job.count({ where: { runId: run.row.id, kind: 'apply', status: 'running' } });
  if (isFinal(run.status) || applying > 0) return;
  run.note('internal', [
    {
      severity: 'error',
      summary: 'Internal error',
      detail: "stackd could not carry this run on. The cause is in the server's log.",
    },
  ]);
  await finish(run, 'failed');
}
