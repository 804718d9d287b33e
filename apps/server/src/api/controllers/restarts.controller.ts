import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { Restart, RollbackTarget, RunSummary } from '#contracts';
import { Retries, Rollbacks } from '../../domains/execution/index.js';
import { type Caller, CurrentCaller, Idempotent, RequestDigest, Requires, Returns } from '../../platform/index.js';

/** Runs that are started from what earlier runs did. */
@Controller('v1')
export class RestartsController {
  constructor(
    private readonly retries: Retries,
    private readonly rollbacks: Rollbacks,
  ) {}

  @Post('runs/:run/retry')
  @Requires('plan')
  @Idempotent()
  @Returns(RunSummary, 201)
  retry(
    @CurrentCaller() caller: Caller,
    @Param('run') run: string,
    @Body({ schema: Restart }) restart: Restart,
    @RequestDigest() digest: string | undefined,
  ): Promise<RunSummary> {
    return this.retries.start(caller, run, restart, digest);
  }

  @Get('stacks/:stack/deployments/:deployment/rollback')
  @Requires('read')
  @Returns(RollbackTarget)
  rollbackTarget(@Param('stack') stack: string, @Param('deployment') deployment: string): Promise<RollbackTarget> {
    return this.rollbacks.target({ stack, deployment });
  }

  @Post('stacks/:stack/deployments/:deployment/rollback')
  @Requires('approve')
  @Idempotent()
  @Returns(RunSummary, 201)
  rollBack(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
    @Body({ schema: Restart }) restart: Restart,
    @RequestDigest() digest: string | undefined,
  ): Promise<RunSummary> {
    return this.rollbacks.start(caller, { stack, deployment }, restart, digest);
  }
}
