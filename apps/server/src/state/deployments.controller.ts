import { Controller, Get, Header, Param, Post, Query } from '@nestjs/common';
import {
  Deployment,
  Outputs,
  PageQuery,
  StateQuery,
  StateVersion,
  StateVersionQuery,
  pageOf,
  type Page,
} from '#contracts';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns, ReturnsMedia } from '../http/returns.js';
import { DeploymentsService } from './deployments.service.js';

@Controller('v1/stacks/:stack/deployments')
export class DeploymentsController {
  constructor(private readonly deployments: DeploymentsService) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(Deployment))
  list(@Param('stack') stack: string, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Deployment>> {
    return this.deployments.list(stack, query);
  }

  @Get(':deployment/outputs')
  @Requires('read')
  @Header('content-type', 'application/json; charset=utf-8')
  @Returns(Outputs)
  outputs(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
  ): Promise<string> {
    return this.deployments.outputs(caller, { stack, deployment });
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
