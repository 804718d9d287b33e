import { Global, Module } from '@nestjs/common';
import { DeploymentViews } from './deployment-views.js';
import { DeploymentsController } from './deployments.controller.js';
import { DeploymentsService } from './deployments.service.js';
import { InstanceRecords } from './instance-records.js';
import { Locks } from './locks.js';
import { StateStore } from './state-store.js';

@Global()
@Module({
  controllers: [DeploymentsController],
  providers: [DeploymentsService, DeploymentViews, Locks, InstanceRecords, StateStore],
  exports: [InstanceRecords, StateStore],
})
export class StateModule {}
