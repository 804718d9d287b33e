import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Diagnostic, isFinal } from '#contracts';
import { isTransientDatabaseError, Logger, Notifications } from '../../../platform/index.js';
import { WORKERS_CHANNEL } from '../../workers/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { RunTransactions } from '../machine/run-transactions.js';
import { RunWaker } from '../machine/run-waker.js';
import { Admission } from './admission.js';
import { Applying } from './applying.js';
import { Planning } from './planning.js';
import { Starting } from './starting.js';

/** A pass that keeps failing for another reason than an outage has met a bug, which must not leave its run stuck. */
const FAILURES_BEFORE_GIVING_UP = 3;

const INTERNAL_ERROR: Diagnostic = {
  severity: 'error',
  summary: 'Internal error',
  detail: "stackd could not carry this run on. The cause is in the server's log.",
};

/** A pass over a run: each phase finds out what has happened, and sends that to the run machine as an event. */
@Injectable()
export class Scheduler implements OnModuleInit {
  readonly #failures = new Map<string, number>();

  constructor(
    private readonly notifications: Notifications,
    private readonly waker: RunWaker,
    private readonly transactions: RunTransactions,
    private readonly admission: Admission,
    private readonly starting: Starting,
    private readonly planning: Planning,
    private readonly applying: Applying,
    private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.waker.start((runId) => this.#pass(runId));
    this.notifications.listen(WORKERS_CHANNEL, () => this.waker.wakeAll());
  }

  async #pass(runId: string): Promise<number> {
    const failures = this.#failures.get(runId) ?? 0;
    try {
      const backlog = await this.transactions.withRun(runId, async (run) => {
        await (failures < FAILURES_BEFORE_GIVING_UP ? this.#advance(run) : giveUp(run));
        return run.backlog;
      });
      this.#failures.delete(runId);
      return backlog;
    } catch (err) {
      this.logger.error({ err, runId }, 'Could not move a run on');
      if (!isTransientDatabaseError(err)) this.#failures.set(runId, failures + 1);
      return 0;
    }
  }

  async #advance(run: OpenRun): Promise<void> {
    for (let before; before !== run.status;) {
      before = run.status;
      await this.#step(run);
    }
  }

  async #step(run: OpenRun): Promise<void> {
    switch (run.status) {
      case 'queued':
        return this.starting.advance(run);
      case 'planning':
        return this.planning.advance(run);
      case 'awaiting_approval':
        return this.admission.admit(run);
      case 'approved':
        await this.admission.admit(run);
        return run.row.status === 'applying' ? this.applying.begin(run) : undefined;
      case 'applying':
        return this.applying.advance(run);
      default:
    }
  }
}

async function giveUp(run: OpenRun): Promise<void> {
  const applying = await run.tx.job.count({ where: { runId: run.row.id, kind: 'apply', status: 'running' } });
  if (isFinal(run.status) || applying > 0) return;
  run.note('internal', [INTERNAL_ERROR]);
  await run.send({ type: 'fail' });
}
