import { Module } from '@nestjs/common';
import { AccessModule } from '../../domains/access/index.js';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { VariableSetsModule } from '../../domains/variable-sets/index.js';
import { DeploymentControls } from './deployment-controls.js';
import { DeploymentRenames } from './deployment-renames.js';
import { Pushes } from './pushes.js';
import { ResourceList } from './resource-list.js';
import { StateHistory } from './state-history.js';

@Module({
  imports: [AccessModule, DeploymentsModule, ExecutionModule, StacksModule, VariableSetsModule],
  providers: [DeploymentControls, DeploymentRenames, Pushes, ResourceList, StateHistory],
  exports: [DeploymentControls, DeploymentRenames, Pushes, ResourceList, StateHistory],
})
export class StateControlModule {}
