import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { isProblem, Recovery } from '#contracts';
import { unlessMissing } from '../files.js';
import { WorkerApi } from '../server/worker-api.js';
import type { WorkerSettings } from '../settings.js';
import { LOGGER, SETTINGS } from '../tokens.js';

/** Sealed states that wait on disk for the server. */
@Injectable()
export class StateSpool {
  readonly #folder: string;

  constructor(
    @Inject(SETTINGS) { dataDir }: WorkerSettings,
    private readonly server: WorkerApi,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.#folder = join(dataDir, 'recoveries');
  }

  /** Sends it at once if it cannot be written, as on a full disk. Rejects only if that fails too. */
  async keep(recovery: Recovery): Promise<void> {
    const file = join(this.#folder, `${Date.now()}-${randomUUID()}`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await writeFile(`${file}.draft`, JSON.stringify(recovery), { mode: 0o600, flush: true });
      await rename(`${file}.draft`, `${file}.json`);
      this.logger.warn({ jobId: recovery.jobId }, 'Sealed a state that the server does not have yet');
    } catch (error) {
      this.logger.warn({ err: error, jobId: recovery.jobId }, 'Could not write a sealed state, so it is sent directly');
      await rm(`${file}.draft`, { force: true });
      await this.server.recover(recovery);
    }
  }

  /** Oldest first. What cannot be delivered now stays for the next call. */
  async deliver(signal?: AbortSignal): Promise<void> {
    const names = existsSync(this.#folder) ? await readdir(this.#folder) : [];
    for (const name of names.filter((candidate) => candidate.endsWith('.json')).sort()) {
      const file = join(this.#folder, name);
      await this.#deliverFile(file, signal).catch((error: unknown) => {
        this.logger.warn({ err: error, file }, 'Could not deliver a sealed state yet');
      });
    }
  }

  async #deliverFile(file: string, signal?: AbortSignal): Promise<void> {
    // Another worker with the same data directory may have been quicker.
    const text = await unlessMissing(readFile(file, 'utf8'));
    if (text === undefined) return;
    const recovery = Recovery.parse(JSON.parse(text));
    try {
      await this.server.recover(recovery, signal);
      await rm(file, { force: true });
      this.logger.info({ jobId: recovery.jobId }, 'Delivered a sealed state');
    } catch (error) {
      if (!isProblem(error, 'state_rejected', 'invalid_request', 'not_found', 'too_large')) throw error;
      await rename(file, `${file}.refused`);
      const facts = { err: error, jobId: recovery.jobId, file: `${file}.refused` };
      this.logger.error(facts, 'The server refused a sealed state. Remove ".refused" from its name to send it again');
    }
  }
}
