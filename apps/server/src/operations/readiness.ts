import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { ProblemError } from '#contracts';
import { JobQueue } from '#queue';
import { Database } from '../database/database.js';

const PATIENCE_MS = 5000;

export const Health = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof Health>;

@Injectable()
export class Readiness {
  constructor(
    private readonly db: Database,
    private readonly queue: JobQueue,
  ) {}

  async check(): Promise<Health> {
    const [database, queue] = await Promise.all([answers(this.db.$queryRaw`SELECT 1`), answers(this.queue.ping())]);
    const silent = [...(database ? [] : ['the database']), ...(queue ? [] : ['the queue'])];
    if (silent.length > 0) throw new ProblemError('unavailable', `No answer from ${silent.join(' or ')}.`);
    return { status: 'ok' };
  }
}

function answers(probe: Promise<unknown>): Promise<boolean> {
  return Promise.race([probe.then(() => true), sleep(PATIENCE_MS, false, { ref: false })]).catch(() => false);
}
