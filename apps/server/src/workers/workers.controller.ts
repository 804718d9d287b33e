import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { pageOf, PageQuery, Queue, Registration, type Subscription, WorkerSummary, type Page } from '#contracts';
import { CurrentWorker, Requires, WorkerToken } from '../access/access.js';
import type { WorkerScope } from '../access/worker-tokens.js';
import { Returns, ReturnsNothing } from '../http/returns.js';
import { Queues } from './queues.js';
import { WorkersService } from './workers.service.js';

@Controller()
export class WorkersController {
  constructor(
    private readonly workers: WorkersService,
    private readonly queues: Queues,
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
  @WorkerToken()
  register(
    @CurrentWorker() scope: WorkerScope,
    @Param('id') id: string,
    @Body({ schema: Registration }) registration: Registration,
  ): Promise<Subscription> {
    return this.workers.register(scope, id, registration);
  }

  @Delete('worker/v1/workers/:id')
  @WorkerToken()
  @ReturnsNothing()
  signOff(@CurrentWorker() scope: WorkerScope, @Param('id') id: string): Promise<void> {
    return this.workers.signOff(scope, id);
  }
}
