import { Injectable } from '@nestjs/common';
import type { Page, PageQuery, Queue } from '#contracts';
import { poolOfQueue } from '#queue';
import { Database } from '../database/database.js';
import { toPage } from '../http/paging.js';
import { liveSince } from './liveness.js';

@Injectable()
export class Queues {
  constructor(private readonly db: Database) {}

  async list(query: PageQuery): Promise<Page<Queue>> {
    const rows = (await this.all()).map((queue) => ({ id: queue.pool, queue }));
    return toPage(
      rows.filter(({ id }) => id > (query.cursor ?? '')),
      query,
      ({ queue }) => queue,
    );
  }

  /** Every pool that a stack names, or that has a job or a live worker. */
  async all(): Promise<Queue[]> {
    const [stacks, jobs, workers] = await Promise.all([
      this.db.stack.groupBy({ by: ['pool', 'applyPool'] }),
      this.db.job.groupBy({ by: ['queue', 'status'], where: { status: { in: ['queued', 'running'] } }, _count: true }),
      this.db.worker.groupBy({ by: ['pool'], where: { lastSeenAt: { gt: liveSince() } }, _count: true }),
    ]);
    const queues = new Map<string, Queue>();
    const queueOf = (pool: string): Queue => {
      const queue = queues.get(pool) ?? { pool, queued: 0, running: 0, workers: 0 };
      queues.set(pool, queue);
      return queue;
    };
    for (const { pool, applyPool } of stacks) [pool, applyPool ?? pool].forEach(queueOf);
    for (const { queue, status, _count } of jobs)
      queueOf(poolOfQueue(queue))[status === 'queued' ? 'queued' : 'running'] += _count;
    for (const { pool, _count } of workers) queueOf(pool).workers = _count;
    return [...queues.keys()].toSorted().map(queueOf);
  }
}
