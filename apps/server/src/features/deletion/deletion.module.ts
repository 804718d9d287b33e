import { Module } from '@nestjs/common';
import { AccessModule } from '../../domains/access/index.js';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { PoliciesModule } from '../../domains/policies/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { VariableSetsModule } from '../../domains/variable-sets/index.js';
import { Deletions } from './deletions.js';

@Module({
  imports: [AccessModule, DeploymentsModule, ExecutionModule, PoliciesModule, StacksModule, VariableSetsModule],
  providers: [Deletions],
  exports: [Deletions],
})
export class DeletionModule {}
