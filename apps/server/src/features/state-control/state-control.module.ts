import { Module } from '@nestjs/common';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { DeploymentControls } from './deployment-controls.js';
import { Pushes } from './pushes.js';
import { ResourceList } from './resource-list.js';
import { StateHistory } from './state-history.js';

@Module({
  imports: [DeploymentsModule, ExecutionModule, StacksModule],
  providers: [DeploymentControls, Pushes, ResourceList, StateHistory],
  exports: [DeploymentControls, Pushes, ResourceList, StateHistory],
})
export class StateControlModule {}
