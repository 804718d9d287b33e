import { Body, Controller, Get, Headers, Param, Post, Query, Res } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import {
  Cancellation,
  OverridePolicy,
  type Page,
  pageOf,
  PageQuery,
  PlanQuery,
  RoundPlan,
  Run,
  RunQuery,
  RunSummary,
  StartedRuns,
  StartRuns,
  RunDecision,
} from '#contracts';
import { EventStreams, RunCommands, type RunRequest, RunStarter, RunViews } from '../../domains/execution/index.js';
import {
  type Caller,
  CurrentCaller,
  Idempotent,
  RequestDigest,
  Requires,
  Returns,
  ReturnsMedia,
} from '../../platform/index.js';

@Controller('v1')
export class RunsController {
  constructor(
    private readonly starter: RunStarter,
    private readonly views: RunViews,
    private readonly commands: RunCommands,
    private readonly streams: EventStreams,
  ) {}

  @Post('stacks/:stack/runs')
  @Requires('plan', 'any-deployment')
  @Idempotent()
  @Returns(StartedRuns, 201)
  start(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: StartRuns }) request: RunRequest,
    @RequestDigest() digest: string | undefined,
  ): Promise<StartedRuns> {
    return this.starter.startRequested(caller, stack, request, digest);
  }

  @Get('stacks/:stack/runs')
  @Requires('read', 'any-deployment')
  @Returns(pageOf(RunSummary))
  list(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<RunSummary>> {
    return this.views.ofStack(stack, query, caller.reachOf('read'));
  }

  @Get('runs')
  @Requires('read', 'any-stack')
  @Returns(pageOf(RunSummary))
  listAll(@CurrentCaller() caller: Caller, @Query({ schema: RunQuery }) query: RunQuery): Promise<Page<RunSummary>> {
    return this.views.list(query, caller.reachOf('read'));
  }

  @Get('runs/:run')
  @Requires('read')
  @Returns(Run)
  get(@Param('run') run: string): Promise<Run> {
    return this.views.get(run);
  }

  @Get('runs/:run/plan')
  @Requires('read')
  @Returns(RoundPlan)
  plan(@Param('run') run: string, @Query({ schema: PlanQuery }) query: PlanQuery): Promise<RoundPlan> {
    return this.views.plan(run, query.round);
  }

  @Get('runs/:run/events')
  @Requires('read')
  @ApiHeader({ name: 'last-event-id', required: false, description: 'Resumes after this event.' })
  @ReturnsMedia('text/event-stream')
  events(
    @Param('run') run: string,
    @Headers('last-event-id') lastEventId: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.streams.send(run, lastEventId, reply);
  }

  @Post('runs/:run/approve')
  @Requires('approve')
  @Idempotent()
  @Returns(RunSummary)
  approve(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Body({ schema: RunDecision }) decision: RunDecision,
  ): Promise<RunSummary> {
    return this.commands.approve(caller, run, decision);
  }

  @Post('runs/:run/override')
  @Requires('admin')
  @Idempotent()
  @Returns(RunSummary)
  override(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Body({ schema: OverridePolicy }) override: OverridePolicy,
  ): Promise<RunSummary> {
    return this.commands.override(caller, run, override);
  }

  @Post('runs/:run/discard')
  @Requires('approve')
  @Idempotent()
  @Returns(RunSummary)
  discard(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Body({ schema: RunDecision }) decision: RunDecision,
  ): Promise<RunSummary> {
    return this.commands.discard(caller, run, decision);
  }

  @Post('runs/:run/cancel')
  @Requires('plan')
  @Idempotent()
  @Returns(RunSummary)
  cancel(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Body({ schema: Cancellation }) cancellation: Cancellation,
  ): Promise<RunSummary> {
    return this.commands.cancel(caller, run, cancellation);
  }
}
