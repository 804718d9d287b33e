import { Body, Controller, Delete, Get, Header, Param, Post, Put, Query } from '@nestjs/common';
import {
  Deployment,
  LockDeployment,
  Outputs,
  OutputsQuery,
  type Page,
  pageOf,
  PageQuery,
  PushState,
  ResumeDeployment,
  RunSummary,
  StateQuery,
  StateVersion,
  StateVersionQuery,
} from '#contracts';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns, ReturnsMedia } from '../http/returns.js';
import { DeploymentViews } from './deployment-views.js';
import { DeploymentsService } from './deployments.service.js';
import { Locks } from './locks.js';
import { Pushes, type PushRequest } from './pushes.js';
import { Resuming } from './resuming.js';

@Controller('v1/stacks/:stack/deployments')
export class DeploymentsController {
  constructor(
    private readonly deployments: DeploymentsService,
    private readonly views: DeploymentViews,
    private readonly locks: Locks,
    private readonly pushes: Pushes,
    private readonly resuming: Resuming,
  ) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(Deployment))
  list(@Param('stack') stack: string, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Deployment>> {
    return this.views.list(stack, query);
  }

  @Get(':deployment')
  @Requires('read')
  @Returns(Deployment)
  get(@Param('stack') stack: string, @Param('deployment') deployment: string): Promise<Deployment> {
    return this.views.get({ stack, deployment });
  }

  @Put(':deployment/lock')
  @Requires('approve')
  @Returns(Deployment)
  lock(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: LockDeployment }) { reason }: LockDeployment,
  ): Promise<Deployment> {
    return this.locks.lock(caller, { stack, deployment }, reason);
  }

  @Delete(':deployment/lock')
  @Requires('approve')
  @Returns(Deployment)
  unlock(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
  ): Promise<Deployment> {
    return this.locks.unlock(caller, { stack, deployment });
  }

  @Post(':deployment/resume')
  @Requires('approve')
  @Idempotent()
  @Returns(Deployment)
  resume(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: ResumeDeployment }) { reason }: ResumeDeployment,
  ): Promise<Deployment> {
    return this.resuming.resume(caller, { stack, deployment }, reason);
  }

  @Get(':deployment/outputs')
  @Requires('read')
  @Header('content-type', 'application/json; charset=utf-8')
  @Returns(Outputs)
  outputs(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: OutputsQuery }) query: OutputsQuery,
  ): Promise<string> {
    return this.deployments.outputs(caller, { stack, deployment }, query);
  }

  @Get(':deployment/state')
  @Requires('read-secrets')
  @Header('content-type', 'application/json; charset=utf-8')
  @ReturnsMedia('application/json')
  state(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: StateQuery }) query: StateQuery,
  ): Promise<string> {
    return this.deployments.state(caller, { stack, deployment }, query);
  }

  @Post(':deployment/state')
  @Requires('admin')
  @Idempotent()
  @Returns(RunSummary, 201)
  push(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: PushState }) request: PushRequest,
  ): Promise<RunSummary> {
    return this.pushes.start(caller, { stack, deployment }, request);
  }

  @Get(':deployment/state-versions')
  @Requires('read')
  @Returns(pageOf(StateVersion))
  versions(
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: StateVersionQuery }) query: StateVersionQuery,
  ): Promise<Page<StateVersion>> {
    return this.deployments.versions({ stack, deployment }, query);
  }

  @Post(':deployment/state-versions/:id/restore')
  @Requires('admin')
  @Idempotent()
  @Returns(StateVersion, 201)
  restore(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Param('id') id: string,
  ): Promise<StateVersion> {
    return this.deployments.restore(caller, { stack, deployment }, id);
  }
}
