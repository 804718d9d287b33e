import { join } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { Disk } from '../disk/disk.js';
import { MEGABYTE } from '../disk/measure.js';
import { JobDirectory } from '../job-directory/job-directory.js';
import { StateSpool } from '../recovery/state-spool.js';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { WorkDirectory } from '../work-directory/work-directory.js';
import { apply } from './apply.js';
import type { ClaimedJob } from './claimed-job.js';
import { evaluate } from './evaluate.js';
import { applyForget, planForget } from './forget.js';
import { Isolation } from './isolation.js';
import type { Job, Outcome, Prepare, PreparedJob } from './job.js';
import { plan } from './plan.js';
import { PlanInspector } from './plan-inspector.js';
import { Preparer } from './preparer.js';

/** Runs a claimed job: acquires its directory, disk space and network, runs its task, and reports the result. */
@Injectable()
export class JobExecutor {
  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    private readonly workDirectory: WorkDirectory,
    private readonly disk: Disk,
    private readonly isolation: Isolation,
    private readonly preparer: Preparer,
    private readonly spool: StateSpool,
    private readonly inspector: PlanInspector,
  ) {}

  async run(claimed: ClaimedJob): Promise<void> {
    await using _lease = claimed.control;
    claimed.logger.info('Job started');
    const outcome = await this.#execute(claimed).catch((error: unknown) => claimed.fail(error));
    await claimed.report(outcome);
    claimed.logger.info({ outcome: outcome?.outcome ?? 'left for another attempt' }, 'Job ended');
  }

  async #execute(claimed: ClaimedJob): Promise<Outcome> {
    const { assignment, api, transcript, logger, slot } = claimed;
    const { directoryName, sources } = assignment.task;
    const { scratchMegabytes, sandboxWorkDir } = this.settings;
    const stop = claimed.control.signals;
    const signal = stop.interrupt;

    using _reserve = this.disk.reserveFor(assignment.state?.length ?? 0);
    await using folder = await this.workDirectory.acquire(directoryName, signal);
    await using scratch = await claimed.openScratchSpace(this.disk, scratchMegabytes * MEGABYTE);
    scratch.include(folder.path);
    const seenAt = sandboxWorkDir && join(sandboxWorkDir, directoryName);
    const directory = new JobDirectory(folder.path, sources.stackDirectory, seenAt);
    using network = await this.isolation.leaseNetwork(assignment.runId);
    const reserveMemory: Job['reserveMemory'] = (programs) => claimed.reserveMemory(programs);
    const job: Job = {
      assignment,
      api,
      directory,
      scratch,
      network,
      transcript,
      logger,
      stop,
      signal,
      slot,
      reserveMemory,
    };

    let prepared: PreparedJob | undefined;
    const prepare: Prepare = async (options = {}) => {
      prepared = await this.preparer.prepare(job, options);
      claimed.recordProviders(prepared.providers);
      return prepared;
    };
    const outcome = await this.#runTask(job, prepare).catch(async (error: unknown) => {
      await scratch.countAfterFailure();
      throw error;
    });
    if (prepared) await this.preparer.offerUpload(prepared);
    return outcome;
  }

  #runTask(job: Job, prepare: Prepare): Promise<Outcome> {
    const { task } = job.assignment;
    switch (task.kind) {
      case 'evaluate':
        return evaluate(prepare);
      case 'plan':
        return task.mode === 'forget'
          ? planForget(job, task, this.inspector)
          : plan(job, task, task.mode, prepare, this.inspector);
      case 'apply':
        return task.mode === 'forget' ? applyForget(job, task) : apply(job, task, prepare, this.spool);
    }
  }
}
