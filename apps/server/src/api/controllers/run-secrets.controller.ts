import { Controller, Get, Header, Param, Query } from '@nestjs/common';
import { PlanJsonQuery } from '#contracts';
import { RunSecrets } from '../../domains/execution/index.js';
import { type Caller, CurrentCaller, Requires, ReturnsMedia } from '../../platform/index.js';

@Controller('v1')
export class RunSecretsController {
  constructor(private readonly secrets: RunSecrets) {}

  @Get('runs/:run/plan-json')
  @Requires('read-secrets')
  @Header('content-type', 'application/json; charset=utf-8')
  @ReturnsMedia('application/json')
  planJson(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Query({ schema: PlanJsonQuery }) query: PlanJsonQuery,
  ): Promise<string> {
    return this.secrets.planJson(caller, run, query);
  }

  @Get('jobs/:job/debug-log')
  @Requires('read-secrets')
  @Header('content-type', 'text/plain; charset=utf-8')
  @ReturnsMedia('text/plain')
  debugLog(@CurrentCaller() caller: Caller, @Param('job') job: string): Promise<string> {
    return this.secrets.debugLog(caller, job);
  }
}
