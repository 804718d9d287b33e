import { Injectable } from '@nestjs/common';
import { isFinal, ProblemError } from '#contracts';
import type { LifecycleEvent } from '#runs';
import { Database, lockName, Logger, Sealer } from '../../../platform/index.js';
import { DeploymentStore } from '../../deployments/index.js';
import { ConfigurationStore } from '../../stacks/index.js';
import { JobOffers } from '../store/job-offers.js';
import { RunEvents } from '../store/run-events.js';
import { RunStore } from '../store/run-store.js';
import { OpenRun } from './open-run.js';
import { RunEffects } from './run-effects.js';
import { RunWaker } from './run-waker.js';

/** The unit of work on a run, which any server may do at any time. */
@Injectable()
export class RunTransactions {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly offers: JobOffers,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly runs: RunStore,
    private readonly events: RunEvents,
    private readonly effects: RunEffects,
    private readonly waker: RunWaker,
    private readonly logger: Logger,
  ) {}

  /** Opens a run under its locks. After the commit it queues the new jobs, and wakes the runs that were named. */
  async withRun<Result>(id: string, work: (run: OpenRun) => Promise<Result>): Promise<Result> {
    const fixed = await this.runs.fixedParts(id);
    if (!fixed) throw new ProblemError('not_found', `There is no run ${id}.`);
    const source = await this.configurations.load(fixed.configurationId);
    const services = { sealer: this.sealer, perform: this.effects.perform.bind(this.effects) };

    const { run, result, statusBefore } = await this.db.$transaction(async (tx) => {
      if (fixed.rollout) await lockName(tx, fixed.rollout);
      const deployment = await this.deployments.lockRow(tx, fixed.deploymentId);
      const row = await tx.run.findUniqueOrThrow({ where: { id }, include: { stack: true } });
      const opened = new OpenRun(tx, { ...row, deployment }, source, this.runs.reportOf(row), services);
      const outcome = { run: opened, statusBefore: opened.status, result: await work(opened) };
      await opened.save();
      await this.events.append(tx, id, opened.events);
      return outcome;
    });

    const { stack, deployment, status } = run.row;
    if (status !== statusBefore)
      this.logger.info({ runId: id, stack: stack.name, deployment: deployment.name, status }, 'A run moved on');
    for (const other of run.runsToWake) this.waker.wake(other);
    this.offers.send(run.newJobs);
    return result;
  }

  /** Sends the event, unless the run has ended. */
  sendUnlessFinished(id: string, event: LifecycleEvent): Promise<void> {
    return this.withRun(id, async (run) => {
      if (isFinal(run.status)) return;
      await run.send(event);
      run.runsToWake.add(id);
    });
  }
}
