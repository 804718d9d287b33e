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
import { Requires } from '../access/access.js';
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
  @Requires('read-secrets')
  @Header('content-type', 'application/json; charset=utf-8')
  @Returns(Outputs)
  outputs(@Param('stack') stack: string, @Param('deployment') deployment: string): Promise<string> {
    return this.deployments.outputs({ stack, deployment });
  }

  @Get(':deployment/state')
  @Requires('read-secrets')
  @Header('content-type', 'application/json; charset=utf-8')
  @ReturnsMedia('application/json')
  state(
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Query({ schema: StateQuery }) query: StateQuery,
  ): Promise<string> {
    return this.deployments.state({ stack, deployment }, query);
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
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Param('id') id: string,
  ): Promise<StateVersion> {
    return this.deployments.restore({ stack, deployment }, id);
  }
}
