import { Body, Controller, Param, Post } from '@nestjs/common';
import { CheckDrift, StartedRuns } from '#contracts';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns } from '../http/returns.js';
import { DriftChecks } from './drift-checks.js';

@Controller('v1/stacks/:stack/drift-checks')
export class DriftController {
  constructor(private readonly checks: DriftChecks) {}

  @Post()
  @Requires('plan')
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
