import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Assignment, UsedProvider } from '#contracts';
import { type Engine, type InstalledEngine, type JobNetworks, Transcript } from '#engine';
import { JobDirectory } from '../directory/job-directory.js';
import type { SpareUploads } from '../directory/spare-uploads.js';
import type { WorkDirectory } from '../directory/work-directory.js';
import { diskCauseOf } from '../disk/diagnostics.js';
import type { Disk } from '../disk/disk.js';
import { MEGABYTE } from '../disk/measure.js';
import { ScratchSpace, type Shortage } from '../disk/scratch-space.js';
import type { Outbox } from '../recovery/outbox.js';
import type { JobApi } from '../server/job-api.js';
import type { WorkerSettings } from '../settings.js';
import { apply } from './apply.js';
import { JobControl } from './control.js';
import { evaluate } from './evaluate.js';
import { diagnosticsOfFailure, isWorthRetrying } from './failure.js';
import { applyForgetting, planForgetting } from './forget.js';
import type { Job, Needs, Outcome } from './job.js';
import { plan } from './plan.js';
import type { Preparer } from './preparer.js';
import { ProgressReporter } from './progress.js';

/** What all the jobs of a worker share. */
export interface Workshop {
  settings: WorkerSettings;
  engines: InstalledEngine[];
  workDirectory: WorkDirectory;
  disk: Disk;
  spares: SpareUploads;
  networks: JobNetworks | undefined;
  preparer: Preparer;
  outbox: Outbox;
}

/** One job, from its claim to its result. */
export class ClaimedJob {
  readonly control: JobControl;
  private readonly progress: ProgressReporter;
  private readonly transcript: Transcript;
  private providers: UsedProvider[] = [];
  private scratch: ScratchSpace | undefined;

  constructor(
    private readonly workshop: Workshop,
    private readonly assignment: Assignment,
    private readonly api: JobApi,
    private readonly logger: Logger,
    private readonly makeWay: () => void,
  ) {
    this.control = new JobControl(api, assignment, workshop.settings.interruptGraceSeconds, logger);
    this.progress = new ProgressReporter(api, logger);
    this.transcript = new Transcript(this.progress);
    this.transcript.holdsSecrets = assignment.task.holdsSecrets;
    this.transcript.learn(assignment.task.secrets);
  }

  async run(): Promise<void> {
    await using _lease = this.control;
    this.logger.info('Job started');
    const outcome = await this.perform().catch((error: unknown) => this.fail(error));
    const diagnostics = this.transcript.finish();
    if (outcome) {
      const progress = await this.progress.finishButForLast();
      await this.api.result({ ...outcome, diagnostics, providers: this.providers, progress });
    } else {
      await this.progress.finish();
    }
    this.logger.info({ outcome: outcome?.outcome ?? 'left for another attempt' }, 'Job ended');
  }

  private async perform(): Promise<Outcome> {
    const { assignment, api, transcript, logger } = this;
    const { settings, workDirectory, disk, preparer, outbox } = this.workshop;
    const stop = this.control.signals;

    using _reserve = disk.reserveFor(assignment.state?.length ?? 0);
    await using place = await workDirectory.occupy(assignment.task.directoryName, stop.interrupt);
    const free = await disk.require(disk.neededForJob, stop.interrupt);
    await using scratch = new ScratchSpace(disk, free, settings.scratchMegabytes * MEGABYTE, (shortage) =>
      this.stopFor(shortage),
    );
    this.scratch = scratch;
    scratch.include(place.path);
    const { directoryName, sources } = assignment.task;
    const seenAt = settings.sandboxWorkDir && join(settings.sandboxWorkDir, directoryName);
    const directory = new JobDirectory(place.path, sources.stackDirectory, seenAt);
    using network = await this.workshop.networks?.lease(assignment.runId);
    const prepare = async (needs: Needs = {}): Promise<Engine> => {
      const { engine, providers, served, schemas } = await preparer.prepare(job, needs);
      this.providers = providers;
      job.served = served;
      job.schemas = schemas;
      return engine;
    };
    const job: Job = {
      assignment,
      api,
      directory,
      scratch,
      network,
      transcript,
      outbox,
      logger,
      stop,
      served: [],
      schemas: { schemaOf: () => undefined },
      signal: stop.interrupt,
      prepare,
      makeWay: this.makeWay,
    };
    const outcome = await runSteps(job).catch(async (error: unknown) => {
      await scratch.countAfterFailure();
      throw error;
    });
    await preparer.passOnUpload(job);
    return outcome;
  }

  /** A plan has nothing to lose. An apply is never killed for space, and on a full disk it is safer left to finish. */
  private stopFor(shortage: Shortage): void {
    if (this.assignment.task.kind !== 'apply') this.control.kill('noSpace');
    else if (shortage === 'overLimit') this.control.interruptWithoutDeadline('noSpace');
  }

  private fail(error: unknown): Outcome | undefined {
    const { task } = this.assignment;
    const { stopped } = this.control;
    for (const diagnostic of diagnosticsOfFailure(error, task, stopped)) this.transcript.add(diagnostic);
    const cause = diskCauseOf({ error, stopped }, this.transcript.diagnostics, this.scratch);
    if (cause) this.transcript.addCause(cause);
    return isWorthRetrying(error, task, stopped) ? undefined : { outcome: 'failed' };
  }
}

function runSteps(job: Job): Promise<Outcome> {
  const { task } = job.assignment;
  switch (task.kind) {
    case 'evaluate':
      return evaluate(job);
    case 'plan':
      return task.mode === 'forget' ? planForgetting(job, task) : plan(job, task, task.mode);
    case 'apply':
      return task.mode === 'forget' ? applyForgetting(job, task) : apply(job, task);
  }
}
