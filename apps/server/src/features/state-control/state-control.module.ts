import { Module } from '@nestjs/common';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { DeploymentControls } from './deployment-controls.js';
import { Pushes } from './pushes.js';
import { StateHistory } from './state-history.js';

@Module({
  imports: [DeploymentsModule, ExecutionModule, StacksModule],
  providers: [DeploymentControls, Pushes, StateHistory],
  exports: [DeploymentControls, Pushes, StateHistory],
})
export class StateControlModule {}
