import { Injectable } from '@nestjs/common';
import { Job, type JobQuery, type Page, ProblemError } from '#contracts';
import { poolOfQueue } from '#queue';
import { publicStatus } from '#runs';
import { Database, type JobRow, pageArguments, toPage } from '../../../platform/index.js';
import { JobProgress } from '../store/job-progress.js';

const SEALED = { spec: true, result: true } as const;

@Injectable()
export class JobViews {
  constructor(
    private readonly db: Database,
    private readonly progress: JobProgress,
  ) {}

  async list(runId: string, query: JobQuery): Promise<Page<Job>> {
    if ((await this.db.run.count({ where: { id: runId } })) === 0)
      throw new ProblemError('not_found', `There is no run ${runId}.`);
    const page = pageArguments(query);
    return toPage(
      await this.db.job.findMany({ ...page, where: { ...page.where, runId, status: query.status }, omit: SEALED }),
      query,
      present,
    );
  }

  async get(id: string): Promise<Job> {
    const row = await this.db.job.findUnique({ where: { id }, omit: SEALED });
    if (!row) throw new ProblemError('not_found', `There is no job ${id}.`);
    return present(row);
  }

  async unfinishedCounts(): Promise<{ pool: string; isRunning: boolean; count: number }[]> {
    const groups = await this.db.job.groupBy({
      by: ['queue', 'status'],
      where: { status: { in: ['queued', 'running'] } },
      _count: true,
    });
    return groups.map(({ queue, status, _count }) => ({
      pool: poolOfQueue(queue),
      isRunning: status === 'running',
      count: _count,
    }));
  }

  async log(id: string): Promise<string> {
    return this.progress.log((await this.get(id)).id);
  }
}

function present({ createdAt, startedAt, finishedAt, ...row }: Omit<JobRow, keyof typeof SEALED>): Job {
  return Job.parse({
    ...row,
    status: row.interrupted ? 'cancelled' : publicStatus(row.status),
    createdAt: createdAt.toISOString(),
    startedAt: startedAt?.toISOString() ?? null,
    finishedAt: finishedAt?.toISOString() ?? null,
  });
}
