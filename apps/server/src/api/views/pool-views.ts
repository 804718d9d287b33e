import { Injectable } from '@nestjs/common';
import type { Page, PageQuery, Queue } from '#contracts';
import { DeploymentStore } from '../../domains/deployments/index.js';
import { JobViews } from '../../domains/execution/index.js';
import { StacksService } from '../../domains/stacks/index.js';
import { WorkersService } from '../../domains/workers/index.js';
import { Metrics, toPage } from '../../platform/index.js';

const GAUGES = [
  ['stackd_jobs_queued', 'Jobs that wait for a worker.', 'queued'],
  ['stackd_jobs_running', 'Jobs that a worker is running.', 'running'],
  ['stackd_workers', 'Workers that were heard from lately.', 'workers'],
] as const;

/** Each pool's jobs and workers, in the API and as metrics. */
@Injectable()
export class PoolViews {
  constructor(
    private readonly stacks: StacksService,
    private readonly deployments: DeploymentStore,
    private readonly jobs: JobViews,
    private readonly workers: WorkersService,
    metrics: Metrics,
  ) {
    metrics.addPoolGauges(GAUGES, () => this.#all());
  }

  async list(query: PageQuery): Promise<Page<Queue>> {
    const rows = (await this.#all()).map((queue) => ({ id: queue.pool, queue }));
    return toPage(
      rows.filter(({ id }) => id > (query.cursor ?? '')),
      query,
      ({ queue }) => queue,
    );
  }

  /** A pool that a stack or a deployment names is there even when it is idle: an alert on "no workers" needs the series to exist. */
  async #all(): Promise<Queue[]> {
    const [ofStacks, ofDeployments, jobs, workers] = await Promise.all([
      this.stacks.pools(),
      this.deployments.pools(),
      this.jobs.unfinishedCounts(),
      this.workers.liveCounts(),
    ]);
    const queues = new Map<string, Queue>();
    const queueOf = (pool: string): Queue => {
      const queue = queues.get(pool) ?? { pool, queued: 0, running: 0, workers: 0 };
      queues.set(pool, queue);
      return queue;
    };
    [...ofStacks, ...ofDeployments].forEach(queueOf);
    for (const { pool, isRunning, count } of jobs) queueOf(pool)[isRunning ? 'running' : 'queued'] += count;
    for (const { pool, count } of workers) queueOf(pool).workers = count;
    return [...queues.keys()].toSorted().map(queueOf);
  }
}
