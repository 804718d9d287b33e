import { Injectable } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { type Health, ProblemError } from '#contracts';
import { JobQueue } from '#queue';
import { Database } from './database/database.js';
import { whyUnwritable } from './database/errors.js';
import { checkWritable } from './database/writable.js';

const PATIENCE_MS = 5000;

@Injectable()
export class Readiness {
  #databaseCheck?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly queue: JobQueue,
  ) {}

  async check(): Promise<Health> {
    // Anybody may ask, so those who ask together share one connection.
    this.#databaseCheck ??= checkWritable(this.db).finally(() => (this.#databaseCheck = undefined));
    const [database, queue] = await Promise.all([failureOf(this.#databaseCheck), failureOf(this.queue.ping())]);
    const silent = [...(database ? ['the database'] : []), ...(queue ? ['the queue'] : [])];
    if (silent.length === 0) return { status: 'ok' };
    throw new ProblemError('unavailable', whyUnwritable(database) ?? `No answer from ${silent.join(' or ')}.`);
  }
}

function failureOf(probe: Promise<void>): Promise<unknown> {
  return pTimeout(probe, { milliseconds: PATIENCE_MS }).catch((error: unknown) => error);
}
