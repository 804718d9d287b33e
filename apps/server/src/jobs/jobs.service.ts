import { Injectable } from '@nestjs/common';
import { Job, ProblemError, type Page, type PageQuery } from '#contracts';
import { Database } from '../database/database.js';
import type { Job as JobRow } from '../database/generated/client.js';
import { pageArguments, toPage } from '../http/paging.js';
import { JobProgress } from './job-progress.js';

const SEALED = { spec: true, result: true } as const;

@Injectable()
export class JobsService {
  constructor(
    private readonly db: Database,
    private readonly progress: JobProgress,
  ) {}

  async list(runId: string, query: PageQuery): Promise<Page<Job>> {
    if ((await this.db.run.count({ where: { id: runId } })) === 0)
      throw new ProblemError('not_found', `There is no run ${runId}.`);
    const page = pageArguments(query);
    return toPage(
      await this.db.job.findMany({ ...page, where: { ...page.where, runId }, omit: SEALED }),
      query,
      present,
    );
  }

  async get(id: string): Promise<Job> {
    const row = await this.db.job.findUnique({ where: { id }, omit: SEALED });
    if (!row) throw new ProblemError('not_found', `There is no job ${id}.`);
    return present(row);
  }

  async log(id: string): Promise<string> {
    return this.progress.log((await this.get(id)).id);
  }
}

function present({ createdAt, startedAt, finishedAt, ...row }: Omit<JobRow, keyof typeof SEALED>): Job {
  return Job.parse({
    ...row,
    createdAt: createdAt.toISOString(),
    startedAt: startedAt?.toISOString() ?? null,
    finishedAt: finishedAt?.toISOString() ?? null,
  });
}
