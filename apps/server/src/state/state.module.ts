import { Global, Module } from '@nestjs/common';
import { DriftModule } from '../drift/drift.module.js';
import { Holds } from '../holds/holds.js';
import { DeploymentViews } from './deployment-views.js';
import { DeploymentsController } from './deployments.controller.js';
import { DeploymentsService } from './deployments.service.js';
import { InstanceRecords } from './instance-records.js';
import { Locks } from './locks.js';
import { Pushes } from './pushes.js';
import { Resuming } from './resuming.js';
import { StateStore } from './state-store.js';

@Global()
@Module({
  imports: [DriftModule],
  controllers: [DeploymentsController],
  providers: [DeploymentsService, DeploymentViews, Locks, Pushes, Resuming, Holds, InstanceRecords, StateStore],
  exports: [Holds, InstanceRecords, StateStore],
})
export class StateModule {}
