import { Body, Controller, Param, Post } from '@nestjs/common';
import { CheckDrift, StartedRuns } from '#contracts';
import { DriftChecks } from '../../features/drift/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Returns } from '../../platform/index.js';

@Controller('v1/stacks/:stack/drift-checks')
export class DriftController {
  constructor(private readonly checks: DriftChecks) {}

  @Post()
  @Requires('plan', 'any-deployment')
  @Idempotent()
  @Returns(StartedRuns, 201)
  start(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: CheckDrift }) request: CheckDrift,
  ): Promise<StartedRuns> {
    return this.checks.start(caller, stack, request);
  }
}
