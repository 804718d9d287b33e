import { addAbortListener } from 'node:events';
import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { Disk } from '../disk/disk.js';
import { JobRunner } from '../jobs/job-runner.js';
import { StateSpool } from '../recovery/state-spool.js';
import { pause } from '../repeat.js';
import { type Granted, WorkerApi, type WorkerTerms } from '../server/worker-api.js';
import { LOGGER } from '../tokens.js';
import { Capacity } from '../admission/capacity.js';

const RETRY_MS = { least: 50, most: 1000 };
const DISK_CHECK_MS = 500;
const DISK_WARNING_MS = 60_000;

/** Asks the server for one job at a time, whenever the worker has room for another. */
@Injectable()
export class ClaimLoop {
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;

  constructor(
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly server: WorkerApi,
    private readonly capacity: Capacity,
    private readonly disk: Disk,
    private readonly spool: StateSpool,
    private readonly runner: JobRunner,
  ) {}

  start(terms: WorkerTerms): void {
    this.#running = this.#run(terms, this.#stopping.signal);
  }

  /** A job that the server has granted by then is still started. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(terms: WorkerTerms, stopping: AbortSignal): Promise<void> {
    for (let failures = 0; !stopping.aborted;) {
      try {
        await this.capacity.waitForRoom(stopping);
        await this.#waitForDiskSpace(stopping);
        // A state that is waiting here may be the one that the job should start from.
        await this.spool.deliver(stopping);
        stopping.throwIfAborted();
        const granted = await this.#claim(terms, stopping);
        if (granted) this.runner.start(granted, this.capacity.occupy(granted.assignment));
        failures = 0;
      } catch (error) {
        if (stopping.aborted) return;
        if (failures === 0) this.logger.warn({ err: error }, 'Could not ask for a job');
        const limit = Math.min(RETRY_MS.least * 2 ** failures++, RETRY_MS.most);
        await pause(limit * (1 - Math.random() / 2), stopping);
      }
    }
  }

  async #waitForDiskSpace(stopping: AbortSignal): Promise<void> {
    while (!this.disk.hasRoomForJob && !stopping.aborted) {
      const { free, neededForJob: needed } = this.disk;
      this.logger.warn({ free, needed }, 'Waiting for disk space before claiming a job');
      await this.disk.waitFor(needed, DISK_WARNING_MS, stopping);
    }
  }

  async #claim(terms: WorkerTerms, stopping: AbortSignal): Promise<Granted | undefined> {
    const unwanted = new AbortController();
    using _stop = addAbortListener(stopping, () => unwanted.abort());
    const watch = setInterval(() => this.disk.hasRoomForJob || unwanted.abort(), DISK_CHECK_MS);
    return await this.server.claim(terms, unwanted.signal).finally(() => clearInterval(watch));
  }
}
