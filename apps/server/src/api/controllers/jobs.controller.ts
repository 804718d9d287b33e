import { Controller, Get, Header, Param, Query } from '@nestjs/common';
import { Job, JobQuery, type Page, pageOf } from '#contracts';
import { JobViews } from '../../domains/execution/index.js';
import { Requires, Returns, ReturnsMedia } from '../../platform/index.js';

@Controller('v1')
export class JobsController {
  constructor(private readonly jobs: JobViews) {}

  @Get('runs/:run/jobs')
  @Requires('read')
  @Returns(pageOf(Job))
  list(@Param('run') run: string, @Query({ schema: JobQuery }) query: JobQuery): Promise<Page<Job>> {
    return this.jobs.list(run, query);
  }

  @Get('jobs/:job')
  @Requires('read')
  @Returns(Job)
  get(@Param('job') job: string): Promise<Job> {
    return this.jobs.get(job);
  }

  @Get('jobs/:job/log')
  @Requires('read')
  @Header('content-type', 'text/plain; charset=utf-8')
  @ReturnsMedia('text/plain')
  log(@Param('job') job: string): Promise<string> {
    return this.jobs.log(job);
  }
}
