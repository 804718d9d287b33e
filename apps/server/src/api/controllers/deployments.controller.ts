import { Body, Controller, Delete, Get, Header, Param, Patch, Post, Put, Query } from '@nestjs/common';
import {
  Deployment,
  LockDeployment,
  Name,
  Outputs,
  OutputsQuery,
  type Page,
  pageOf,
  PageQuery,
  PushState,
  ResourceQuery,
  RenamedDeployment,
  RenameDeployment,
  ResumeDeployment,
  RunSummary,
  StateQuery,
  StateVersion,
  StateVersionQuery,
  StoredResource,
  UnlockQuery,
  UpdateDeployment,
} from '#contracts';
import {
  DeploymentControls,
  DeploymentRenames,
  Pushes,
  type PushRequest,
  ResourceList,
  StateHistory,
} from '../../features/state-control/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Returns, ReturnsMedia } from '../../platform/index.js';
import { DeploymentViews } from '../views/deployment-views.js';

@Controller('v1/stacks/:stack/deployments')
export class DeploymentsController {
  constructor(
    private readonly history: StateHistory,
    private readonly views: DeploymentViews,
    private readonly controls: DeploymentControls,
    private readonly pushes: Pushes,
    private readonly renames: DeploymentRenames,
    private readonly resourceList: ResourceList,
  ) {}

  @Get()
  @Requires('read', 'any-deployment')
  @Returns(pageOf(Deployment))
  list(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<Deployment>> {
    return this.views.list(caller, stack, query);
  }

  @Get(':deployment')
  @Requires('read')
  @Returns(Deployment)
  get(@Param('stack') stack: string, @Param('deployment') deployment: string): Promise<Deployment> {
    return this.views.get({ stack, deployment });
  }

  @Patch(':deployment')
  @Requires('admin', 'whole-stack')
  @Returns(Deployment)
  async update(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment', { schema: Name }) deployment: string,
    @Body({ schema: UpdateDeployment }) changes: UpdateDeployment,
  ): Promise<Deployment> {
    await this.controls.update(caller, { stack, deployment }, changes);
    return this.views.get({ stack, deployment });
  }

  @Put(':deployment/lock')
  @Requires('approve')
  @Returns(Deployment)
  async lock(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: LockDeployment }) { reason }: LockDeployment,
  ): Promise<Deployment> {
    await this.controls.lock(caller, { stack, deployment }, reason);
    return this.views.get({ stack, deployment });
  }

  @Delete(':deployment/lock')
  @Requires('approve')
  @Returns(Deployment)
  async unlock(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: UnlockQuery }) query: UnlockQuery,
  ): Promise<Deployment> {
    await this.controls.unlock(caller, { stack, deployment }, query);
    return this.views.get({ stack, deployment });
  }

  @Post(':deployment/resume')
  @Requires('approve')
  @Idempotent()
  @Returns(Deployment)
  async resume(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: ResumeDeployment }) { reason }: ResumeDeployment,
  ): Promise<Deployment> {
    await this.controls.resume(caller, { stack, deployment }, reason);
    return this.views.get({ stack, deployment });
  }

  @Post(':deployment/rename')
  @Requires('admin')
  @Idempotent()
  @Returns(RenamedDeployment)
  rename(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: RenameDeployment }) request: RenameDeployment,
  ): Promise<RenamedDeployment> {
    return this.renames.rename(caller, { stack, deployment }, request);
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
    return this.history.outputs(caller, { stack, deployment }, query);
  }

  @Get(':deployment/resources')
  @Requires('read')
  @Returns(pageOf(StoredResource))
  resources(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: ResourceQuery }) query: ResourceQuery,
  ): Promise<Page<StoredResource>> {
    return this.resourceList.page(caller, { stack, deployment }, query);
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
    return this.history.state(caller, { stack, deployment }, query);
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
    return this.history.versions({ stack, deployment }, query);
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
    return this.history.restore(caller, { stack, deployment }, id);
  }
}
