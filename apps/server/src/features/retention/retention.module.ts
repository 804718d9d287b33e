import { Module } from '@nestjs/common';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { Retention } from './retention.js';

@Module({
  imports: [DeploymentsModule, ExecutionModule, StacksModule],
  providers: [Retention],
})
export class RetentionModule {}
