import type { Logger } from 'pino';
import type { Assignment, UsedProvider } from '#contracts';
import { DebugLog, Transcript } from '#engine';
import type { JobPrograms, Slot } from '../admission/capacity.js';
import type { Disk } from '../disk/disk.js';
import { inMegabytes } from '../disk/measure.js';
import { ScratchSpace, type Shortage } from '../disk/scratch-space.js';
import type { JobApi } from '../server/job-api.js';
import { JobControl } from './control.js';
import { diagnosticsOfFailure, diskCauseOf, isRetryable } from './failure.js';
import type { Outcome } from './job.js';
import { ProgressReporter } from './progress.js';

/** What the worker holds for one claim: its lease, its log, and what its result must report. */
export class ClaimedJob {
  readonly control: JobControl;
  readonly transcript: Transcript;
  readonly #progress: ProgressReporter;
  #providers: UsedProvider[] = [];
  #scratch: ScratchSpace | undefined;

  constructor(
    readonly assignment: Assignment,
    readonly api: JobApi,
    readonly logger: Logger,
    readonly slot: Slot,
    interruptGraceSeconds: number,
  ) {
    this.control = new JobControl(api, assignment, interruptGraceSeconds, logger);
    this.#progress = new ProgressReporter(api, logger);
    this.transcript = new Transcript(this.#progress);
    this.transcript.holdsSecrets = assignment.task.holdsSecrets;
    this.transcript.learn(assignment.task.secrets);
    if (assignment.debug) this.transcript.debugLog = new DebugLog();
  }

  /** Waits briefly for free space, and then watches what the job writes. Throws DiskFull. */
  async openScratchSpace(disk: Disk, limitBytes: number): Promise<ScratchSpace> {
    const free = await disk.require(disk.neededForJob, this.control.signals.interrupt);
    this.#scratch = new ScratchSpace(disk, free, limitBytes, (shortage) => this.#stopFor(shortage));
    return this.#scratch;
  }

  async reserveMemory(programs: JobPrograms): Promise<void> {
    const signal = this.control.signals.interrupt;
    const onWait = (bytes: number): void =>
      this.transcript.note(
        `Waiting for other jobs to end, until the worker has ${inMegabytes(bytes)} of memory to spare.`,
      );
    const stop = (): void => {
      this.logger.warn('Stopping the job, since the worker is almost out of memory');
      this.control.kill('noMemory');
    };
    await this.slot.reserveMemory({ ...programs, signal, onWait, stop }).catch((error: unknown) => {
      throw signal.aborted ? signal.reason : error;
    });
  }

  recordProviders(providers: UsedProvider[]): void {
    this.#providers = providers;
  }

  /** Adds the error's diagnostics. Undefined if the job is left for another attempt. */
  fail(error: unknown): Outcome | undefined {
    const { task } = this.assignment;
    const { stopped } = this.control;
    for (const diagnostic of diagnosticsOfFailure(error, task, stopped)) this.transcript.add(diagnostic);
    const cause = diskCauseOf({ error, stopped }, this.transcript.diagnostics, this.#scratch);
    if (cause) this.transcript.addCause(cause);
    return isRetryable(error, task, stopped) ? undefined : { outcome: 'failed' };
  }

  /** Sends the rest of the log, and the result if there is an outcome. */
  async report(outcome: Outcome | undefined): Promise<void> {
    this.control.beginReport();
    const { transcript } = this;
    const diagnostics = transcript.finish();
    if (transcript.debugLog) this.#progress.debugLog(transcript.debugLog.text((text) => transcript.redactAll(text)));
    if (!outcome) return this.#progress.finish();
    const progress = await this.#progress.finishAndTakeLastLog();
    await this.api.result({ ...outcome, diagnostics, providers: this.#providers, progress });
  }

  /** A plan has nothing to lose. An apply is never killed for space, and on a full disk it is safer left to finish. */
  #stopFor(shortage: Shortage): void {
    if (this.assignment.task.kind !== 'apply') this.control.kill('noSpace');
    else if (shortage === 'overLimit') this.control.interruptWithoutDeadline('noSpace');
  }
}
