import { Global, Module } from '@nestjs/common';
import { DeploymentsController } from './deployments.controller.js';
import { DeploymentsService } from './deployments.service.js';
import { InstanceRecords } from './instance-records.js';
import { StateStore } from './state-store.js';

@Global()
@Module({
  controllers: [DeploymentsController],
  providers: [DeploymentsService, InstanceRecords, StateStore],
  exports: [InstanceRecords, StateStore],
})
export class StateModule {}
