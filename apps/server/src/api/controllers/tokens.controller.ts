import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import {
  ApiToken,
  CreateApiToken,
  CreateWorkerToken,
  NewApiToken,
  NewWorkerToken,
  type Page,
  pageOf,
  PageQuery,
  WorkerToken,
} from '#contracts';
import { ApiTokens, type TokenOrder, WorkerTokens } from '../../domains/access/index.js';
import { type Caller, CurrentCaller, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

/** Creating a token is not `Idempotent`, since that would store the answer, and so the token. */
@Controller('v1')
export class TokensController {
  constructor(
    private readonly apiTokens: ApiTokens,
    private readonly workerTokens: WorkerTokens,
  ) {}

  @Get('tokens')
  @Requires('admin')
  @Returns(pageOf(ApiToken))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<ApiToken>> {
    return this.apiTokens.list(query);
  }

  @Post('tokens')
  @Requires('admin')
  @Returns(NewApiToken, 201)
  create(@CurrentCaller() caller: Caller, @Body({ schema: CreateApiToken }) order: TokenOrder): Promise<NewApiToken> {
    return this.apiTokens.create(caller, order);
  }

  @Delete('tokens/:name')
  @Requires('admin')
  @ReturnsNothing()
  revoke(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<void> {
    return this.apiTokens.revoke(caller, name);
  }

  @Get('worker-tokens')
  @Requires('admin')
  @Returns(pageOf(WorkerToken))
  listForWorkers(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<WorkerToken>> {
    return this.workerTokens.list(query);
  }

  @Post('worker-tokens')
  @Requires('admin')
  @Returns(NewWorkerToken, 201)
  createForWorkers(
    @CurrentCaller() caller: Caller,
    @Body({ schema: CreateWorkerToken }) order: CreateWorkerToken,
  ): Promise<NewWorkerToken> {
    return this.workerTokens.create(caller, order);
  }

  @Delete('worker-tokens/:name')
  @Requires('admin')
  @ReturnsNothing()
  revokeForWorkers(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<void> {
    return this.workerTokens.revoke(caller, name);
  }
}
