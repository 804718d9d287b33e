import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { pageOf, PageQuery, Registration, WorkerSummary, type Page } from '#contracts';
import { Requires, WorkerToken } from '../access/access.js';
import { Returns, ReturnsNothing } from '../http/returns.js';
import { WorkersService } from './workers.service.js';

@Controller()
export class WorkersController {
  constructor(private readonly workers: WorkersService) {}

  @Get('v1/workers')
  @Requires('read')
  @Returns(pageOf(WorkerSummary))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<WorkerSummary>> {
    return this.workers.list(query);
  }

  @Put('worker/v1/workers/:id')
  @WorkerToken()
  @ReturnsNothing()
  register(@Param('id') id: string, @Body({ schema: Registration }) registration: Registration): Promise<void> {
    return this.workers.register(id, registration);
  }

  @Delete('worker/v1/workers/:id')
  @WorkerToken()
  @ReturnsNothing()
  signOff(@Param('id') id: string): Promise<void> {
    return this.workers.signOff(id);
  }
}
