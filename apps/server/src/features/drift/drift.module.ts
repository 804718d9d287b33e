import { Module } from '@nestjs/common';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { DriftChecks } from './drift-checks.js';
import { DriftSchedule } from './drift-schedule.js';

@Module({
  imports: [DeploymentsModule, ExecutionModule, StacksModule],
  providers: [DriftChecks, DriftSchedule],
  exports: [DriftChecks],
})
export class DriftModule {}
