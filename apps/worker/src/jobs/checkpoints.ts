import { lstatSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Diagnostic, StateUpload } from '#contracts';
import { sensitiveStringsOfState } from '#engine';
import { messageOf } from '#errors';
import type { State } from '#tfstate';
import { checkFileSize } from '../job-directory/job-file.js';
import {
  createStateFiles,
  numberedAfter,
  readFinalState,
  readLaterState,
  uploadOf,
  versionOf,
} from '../recovery/engine-state.js';
import { type Marker, recoveryOf, removeMarker, writeMarker } from '../recovery/marker.js';
import type { StateSpool } from '../recovery/state-spool.js';
import { pause, repeat } from '../repeat.js';
import { ServerUnavailable } from '../server/call.js';
import type { PreparedJob } from './job.js';

const POLL_MS = 100;
const RETRY_MS = 500;
/** A large state is rewritten after every resource. Sending each copy would take the CPU that its apply needs. */
const CHARACTERS_PER_MS = 1000;
const MAX_PAUSE_MS = 10_000;

const STORED_FROM_MEMORY: Diagnostic = {
  severity: 'warning',
  summary: 'The state is safe',
  detail: 'The engine could not write it to a file, so the worker stored it from memory.',
};

/** Uploads each state that an apply writes to the server, one upload at a time and the newest first. */
export class Checkpoints {
  readonly #watching: AsyncDisposable;
  #stored: State | undefined;
  #lastSeen = '';
  #failing = false;

  private constructor(
    private readonly job: PreparedJob,
    private readonly spool: StateSpool,
    private readonly marker: Marker,
    public newest: State | undefined,
  ) {
    this.#stored = newest;
    this.#watching = repeat(POLL_MS, (ended) => this.#checkpoint(ended));
  }

  /** The last step before the engine starts, which it must not do if the lease ended during preparation. */
  static async start(job: PreparedJob, spool: StateSpool, start: State | undefined): Promise<Checkpoints> {
    await job.scratch.requireReserve(job.signal);
    await createStateFiles(job.directory);
    // The marker comes first, so that after a crash the next worker can report the end of every announced engine.
    const marker = await writeMarker(job.directory, job.api, job.assignment.sealingKey, versionOf(start));
    await job.api.announceEngine(job.signal);
    return new Checkpoints(job, spool, marker, start);
  }

  /** Call it once the engine has ended, however it did. Throws unless the server has the final state. */
  async finish(dumped: State | undefined): Promise<void> {
    await this.#watching[Symbol.asyncDispose]();
    const { layout } = this.job.directory;
    try {
      this.#take(dumped ? numberedAfter(this.newest, dumped) : readFinalState(layout, this.newest));
    } finally {
      if (this.newest && this.newest !== this.#stored) await this.#deliver(uploadOf(this.newest));
    }
    await this.#removeMarker();
    if (dumped) this.job.transcript.add(STORED_FROM_MEMORY);
    else [layout.stateFile, layout.erroredStateFile].forEach(checkFileSize);
  }

  /** While neither the server nor the disk takes the state, this may be its only copy, so the job does not end. */
  async #deliver(upload: StateUpload): Promise<void> {
    for (;;) {
      try {
        return await this.job.api.storeState(upload);
      } catch (error) {
        if (await this.#seal(upload)) {
          throw new Error(
            `The state could not be stored. ${messageOf(error)} The worker keeps it, sealed, and delivers it as soon ` +
              'as the server takes it. Check that it has arrived before you plan again.',
          );
        }
      }
      await setTimeout(2 * RETRY_MS);
    }
  }

  async #seal(upload: StateUpload): Promise<boolean> {
    try {
      await this.spool.keep(await recoveryOf(this.marker, upload));
    } catch (error) {
      this.job.logger.error({ err: error }, 'Holding a state in memory until the server or the disk takes it');
      return false;
    }
    await this.#removeMarker();
    return true;
  }

  /** On some file systems even this needs free space. A marker that stays only has the state sent again. */
  async #removeMarker(): Promise<void> {
    await removeMarker(this.job.directory.path).catch((error: unknown) => {
      this.job.logger.warn({ err: error }, 'Could not remove the marker of an apply');
    });
  }

  async #checkpoint(ended: AbortSignal): Promise<void> {
    try {
      this.#readIfChanged();
      const state = this.newest;
      if (!state || state === this.#stored) return;
      const upload = uploadOf(state);
      await this.job.api.storeCheckpoint(upload);
      this.#stored = state;
      this.#failing = false;
      await pause(Math.min(upload.state.length / CHARACTERS_PER_MS, MAX_PAUSE_MS), ended);
    } catch (error) {
      if (!this.#failing) this.job.logger.warn({ err: error }, 'Could not store a checkpoint of the state');
      this.#failing = true;
      await pause(error instanceof ServerUnavailable ? RETRY_MS : 10 * RETRY_MS, ended);
    }
  }

  #readIfChanged(): void {
    const { layout } = this.job.directory;
    const stats = lstatSync(layout.stateFile, { throwIfNoEntry: false });
    const seen = `${stats?.mtimeMs} ${stats?.size}`;
    if (seen === this.#lastSeen) return;
    this.#take(readLaterState(layout, this.newest));
    this.#lastSeen = seen;
  }

  #take(state: State | undefined): void {
    if (!state) return;
    this.newest = state;
    this.job.transcript.learn(sensitiveStringsOfState(state, this.job.schemas));
  }
}
