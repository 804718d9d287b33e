export { AppliedConfigurations } from './applied-configurations.js';
export { canonicalComponent } from './component-address.js';
export { deleteDeployments } from './delete-deployments.js';
export { blockOf, DeploymentNames, formerNamesOf } from './deployment-names.js';
export {
  type DeploymentName,
  DeploymentStore,
  deploymentFacts,
  lockOf,
  newestConfiguration,
} from './deployment-store.js';
export { DeploymentsModule } from './deployments.module.js';
export { type DueDeployment, claimDriftPeriod, dueForDriftCheck } from './drift-periods.js';
export { FingerprintStore } from './fingerprint-store.js';
export { type HoldCause, Holds } from './holds.js';
export { type InstanceRecord, InstanceRecords } from './instance-records.js';
export { checkPush } from './push-checks.js';
export {
  type CheckedState,
  type Push,
  StateStore,
  type VersionHead,
  presentVersion,
  skimOrRefuse,
} from './state-store.js';
