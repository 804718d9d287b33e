import { stat } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { Diagnostic, StateUpload } from '#contracts';
import { sensitiveStringsOfState } from '#engine';
import type { State } from '#tfstate';
import { refuseIfTooLarge } from '../directory/job-file.js';
import { unlessMissing } from '../files.js';
import type { Job } from '../jobs/job.js';
import { messageOf } from '../logger.js';
import { pause, repeat } from '../repeat.js';
import { ServerUnavailable } from '../server/call.js';
import {
  createStateFiles,
  numberedAfter,
  readFinalState,
  readLaterState,
  uploadOf,
  versionOf,
} from './engine-state.js';
import { leaveMarker, type Marker, recoveryOf, removeMarker } from './marker.js';

const POLL_MS = 50;
const RETRY_MS = 500;
/** A large state is rewritten after every resource. Sending each copy would take the CPU that its apply needs. */
const CHARACTERS_PER_MS = 1000;
const LONGEST_REST_MS = 10_000;

const STORED_FROM_MEMORY: Diagnostic = {
  severity: 'warning',
  summary: 'The state is safe',
  detail: 'The engine could not write it to a file, so the worker stored it from memory.',
};

/** Carries each state that an apply writes to the server, one upload at a time and the newest first. */
export class Checkpoints {
  private readonly watching: AsyncDisposable;
  private stored: State | undefined;
  private lastSeen = '';
  private failing = false;

  private constructor(
    private readonly job: Job,
    private readonly marker: Marker,
    public newest: State | undefined,
  ) {
    this.stored = newest;
    this.watching = repeat(POLL_MS, (ended) => this.checkpoint(ended));
  }

  /** The last step before the engine starts, which it must not if the job was given up while it was being prepared. */
  static async start(job: Job, start: State | undefined): Promise<Checkpoints> {
    await job.scratch.requireReserve(job.signal);
    await createStateFiles(job.directory);
    // The marker comes first, so that a successor can vouch for the end of every engine that the server knows of.
    const marker = await leaveMarker(job, versionOf(start));
    await job.api.announceEngine(job.signal);
    return new Checkpoints(job, marker, start);
  }

  /** Call it once the engine has ended, however it did. Throws unless the server has the final state. */
  async finish(dumped: State | undefined): Promise<void> {
    await this.watching[Symbol.asyncDispose]();
    const { layout } = this.job.directory;
    try {
      this.take(dumped ? numberedAfter(this.newest, dumped) : await readFinalState(layout, this.newest));
    } finally {
      if (this.newest && this.newest !== this.stored) await this.deliver(uploadOf(this.newest));
    }
    await this.removeMarker();
    if (dumped) this.job.transcript.add(STORED_FROM_MEMORY);
    else [layout.stateFile, layout.erroredStateFile].forEach(refuseIfTooLarge);
  }

  /** While neither the server nor the disk takes the state, this may be its only copy, so the job does not end. */
  private async deliver(upload: StateUpload): Promise<void> {
    for (;;) {
      try {
        return await this.job.api.storeState(upload);
      } catch (error) {
        if (await this.seal(upload)) {
          throw new Error(
            `The state could not be stored. ${messageOf(error)} The worker keeps it, sealed, and delivers it as soon ` +
              'as the server takes it. Check that it has arrived before you plan again.',
          );
        }
      }
      await setTimeout(2 * RETRY_MS);
    }
  }

  private async seal(upload: StateUpload): Promise<boolean> {
    try {
      await this.job.outbox.keep(await recoveryOf(this.marker, upload));
    } catch (error) {
      this.job.logger.error({ err: error }, 'Holding a state in memory until the server or the disk takes it');
      return false;
    }
    await this.removeMarker();
    return true;
  }

  /** On some file systems even this needs room. A marker that stays only has the state sent again. */
  private async removeMarker(): Promise<void> {
    await removeMarker(this.job.directory.path).catch((error: unknown) => {
      this.job.logger.warn({ err: error }, 'Could not remove the marker of an apply');
    });
  }

  private async checkpoint(ended: AbortSignal): Promise<void> {
    try {
      await this.readIfChanged();
      const state = this.newest;
      if (!state || state === this.stored) return;
      const upload = uploadOf(state);
      await this.job.api.storeCheckpoint(upload);
      this.stored = state;
      this.failing = false;
      await pause(Math.min(upload.state.length / CHARACTERS_PER_MS, LONGEST_REST_MS), ended);
    } catch (error) {
      if (!this.failing) this.job.logger.warn({ err: error }, 'Could not store a checkpoint of the state');
      this.failing = true;
      await pause(error instanceof ServerUnavailable ? RETRY_MS : 10 * RETRY_MS, ended);
    }
  }

  private async readIfChanged(): Promise<void> {
    const { layout } = this.job.directory;
    const stats = await unlessMissing(stat(layout.stateFile));
    const seen = `${stats?.mtimeMs} ${stats?.size}`;
    if (seen === this.lastSeen) return;
    this.take(await readLaterState(layout, this.newest));
    this.lastSeen = seen;
  }

  private take(state: State | undefined): void {
    if (!state) return;
    this.newest = state;
    this.job.transcript.learn(sensitiveStringsOfState(state, this.job.schemas));
  }
}
