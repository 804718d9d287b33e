import { Injectable } from '@nestjs/common';
import { JobQueue } from '#queue';
import { Database, Logger, now } from '../../../platform/index.js';
import type { HeldJob } from './held-job.js';

/** For each queue. The rest follows as these are taken. */
const REFILLED_AT_ONCE = 1000;

export interface Offer {
  readonly id: string;
  readonly queue: string;
}

/** Keeps a message in the queue for each job that may start. */
@Injectable()
export class JobOffers {
  constructor(
    private readonly db: Database,
    private readonly queue: JobQueue,
    private readonly logger: Logger,
  ) {}

  /** Call it after the commit. `refill` makes up for what the queue misses, so nothing waits for this. */
  send(offers: readonly Offer[]): void {
    for (const queue of new Set(offers.map((offer) => offer.queue))) {
      const ids = offers.filter((offer) => offer.queue === queue).map(({ id }) => id);
      this.queue.enqueue(queue, ids).catch((err: unknown) => this.logger.warn({ err }, 'Could not queue jobs yet'));
    }
  }

  /** The messages of the jobs that a deployment's limit held back were used up in vain, so each ending sends another. */
  async sendForFreedPlace({ id, attempt, deploymentId }: HeldJob): Promise<void> {
    const waiting = await this.db.$queryRaw<{ queue: string }[]>`
      SELECT DISTINCT queue FROM "Job" j JOIN "Run" r ON r.id = j."runId"
      WHERE j.status = 'queued' AND r."deploymentId" = ${deploymentId}`;
    this.send(waiting.map(({ queue }) => ({ queue, id: `${id}-${attempt}-ended` })));
  }

  async refill(): Promise<void> {
    const queues = await this.db.$queryRaw<{ queue: string; ids: string[] }[]>`
      SELECT queue, (array_agg(id ORDER BY id))[:${REFILLED_AT_ONCE}::int] AS ids FROM (
        SELECT j.id, j.queue, j.status,
          d.concurrency - count(*) FILTER (WHERE j.status = 'running') OVER (PARTITION BY d.id) AS room,
          row_number() OVER (PARTITION BY d.id, j.queue, j.status ORDER BY j.id) AS place
        FROM "Job" j JOIN "Run" r ON r.id = j."runId" JOIN "Deployment" d ON d.id = r."deploymentId"
        WHERE j.status IN ('queued', 'running')
      ) AS unfinished WHERE status = 'queued' AND (room IS NULL OR place <= room) GROUP BY queue`;
    await Promise.all(
      queues.map(async ({ queue, ids }) => {
        // Under new ids, since a store that evicts keys may keep an old one although it has lost its place in line.
        const missing = ids.slice(await this.queue.size(queue)).map((id) => `${id}-${now().getTime()}`);
        if (missing.length > 0) await this.queue.enqueue(queue, missing);
      }),
    );
  }
}
