import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { type Page, pageOf, PageQuery, Queue, Registration, WorkerSummary } from '#contracts';
import type { WorkerScope } from '../../domains/access/index.js';
import { WorkersService } from '../../domains/workers/index.js';
import { Requires, Returns, ReturnsNothing, TakesWorkerToken } from '../../platform/index.js';
import { PoolViews } from '../views/pool-views.js';
import { CurrentWorker } from './worker-parameters.js';

@Controller()
export class WorkersController {
  constructor(
    private readonly workers: WorkersService,
    private readonly queues: PoolViews,
  ) {}

  @Get('v1/workers')
  @Requires('read')
  @Returns(pageOf(WorkerSummary))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<WorkerSummary>> {
    return this.workers.list(query);
  }

  @Get('v1/queues')
  @Requires('read')
  @Returns(pageOf(Queue))
  listQueues(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Queue>> {
    return this.queues.list(query);
  }

  @Put('worker/v1/workers/:id')
  @TakesWorkerToken()
  @ReturnsNothing()
  register(
    @CurrentWorker() scope: WorkerScope,
    @Param('id') id: string,
    @Body({ schema: Registration }) registration: Registration,
  ): Promise<void> {
    return this.workers.register(scope, id, registration);
  }

  @Delete('worker/v1/workers/:id')
  @TakesWorkerToken()
  @ReturnsNothing()
  signOff(@CurrentWorker() scope: WorkerScope, @Param('id') id: string): Promise<void> {
    return this.workers.signOff(scope, id);
  }
}
