import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { removeTree } from '../files.js';
import type { JobDirectory } from '../job-directory/job-directory.js';
import type { UploadStamps } from '../job-directory/upload-stamps.js';
import { WorkDirectory } from './work-directory.js';

/** Long enough for a run's next job to arrive. Sources are otherwise kept on a worker's disk only while a job runs. */
const KEEP_MS = 10_000;

interface Spare {
  /** Names the run and its upload. */
  key: string;
  stamps: UploadStamps;
  place: { path: string } & AsyncDisposable;
  expiry: NodeJS.Timeout;
}

/** Passes an unpacked upload from job to job within one run, since unpacking can cost as much as a plan. */
@Injectable()
export class SpareUploads {
  readonly #spares = new Set<Spare>();

  constructor(private readonly workDirectory: WorkDirectory) {}

  /** Moves one into the directory, if there is one. */
  async take(key: string, { upload }: JobDirectory): Promise<UploadStamps | undefined> {
    const spare = [...this.#spares].find((each) => each.key === key);
    if (!spare) return undefined;
    try {
      mkdirSync(dirname(upload), { recursive: true });
      renameSync(join(spare.place.path, 'upload'), upload);
      return spare.stamps;
    } finally {
      await this.#discard(spare);
    }
  }

  /** Call it once the job's programs have ended. An upload that they changed is not reused. */
  async offer(key: string, directory: JobDirectory, stamps: UploadStamps, signal: AbortSignal): Promise<void> {
    if (!stamps.match(directory)) return;
    await removeTree(directory.layout.root);
    const place = await this.workDirectory.acquire(`spare-${randomUUID()}`, signal);
    try {
      renameSync(directory.upload, join(place.path, 'upload'));
    } catch (error) {
      await place[Symbol.asyncDispose]();
      throw error;
    }
    const spare: Spare = { key, stamps, place, expiry: setTimeout(() => void this.#discard(spare), KEEP_MS) };
    this.#spares.add(spare);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#spares].map((spare) => this.#discard(spare)));
  }

  async #discard(spare: Spare): Promise<void> {
    this.#spares.delete(spare);
    clearTimeout(spare.expiry);
    await spare.place[Symbol.asyncDispose]();
  }
}
