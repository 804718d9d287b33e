import { Module } from '@nestjs/common';
import { IdentityModule } from '../identity/index.js';
import { StacksModule } from '../stacks/index.js';
import { AppliedConfigurations } from './applied-configurations.js';
import { DeploymentStore } from './deployment-store.js';
import { FingerprintStore } from './fingerprint-store.js';
import { Holds } from './holds.js';
import { InstanceRecords } from './instance-records.js';
import { StateStore } from './state-store.js';

@Module({
  imports: [IdentityModule, StacksModule],
  providers: [AppliedConfigurations, DeploymentStore, FingerprintStore, Holds, InstanceRecords, StateStore],
  exports: [AppliedConfigurations, DeploymentStore, FingerprintStore, Holds, InstanceRecords, StateStore],
})
export class DeploymentsModule {}
