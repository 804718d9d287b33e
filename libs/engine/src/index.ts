export { isOwnOutput } from './addresses.js';
export { DebugLog } from './debug/debug-log.js';
export { PROVIDER_LOG_VARIABLES } from './debug/engine-log.js';
export { isDeferral, isRefusedMove, mayNeedGateway, PROVIDER_DEFERRAL } from './deferral/errors.js';
export { keepOutputs } from './deferral/kept-outputs.js';
export { lacksResources, PartialPlan } from './deferral/partial-plan.js';
export { targetsOfState } from './deferral/targets.js';
export { Engine, EngineFailure, type PlanOptions, type ProviderHost } from './engine.js';
export { inheritedEnvironment } from './environment.js';
export { findProgram, searchPath } from './find-program.js';
export { emptiedState, jsonOfForgetting, viewOfForgetting } from './forget.js';
export { identifyEngine, type InstalledEngine } from './identify.js';
export { EngineLayout } from './layout.js';
export { MAX_OUTPUT_BYTES, MAX_OUTPUT_MIB } from './limits.js';
export { LineSplitter } from './lines.js';
export { makeNamedPipe, openIfRead } from './named-pipe.js';
export { type JobNetwork, JobNetworks } from './network/job-networks.js';
export { NetworkUnavailable } from './network/programs.js';
export { barePlan, type PlanDocument } from './plan/bare-plan.js';
export { readChanges } from './plan/changes.js';
export { withoutCopiedSecrets } from './plan/copied-secrets.js';
export { type LateSecret, lateSecretsOf } from './plan/late-secrets.js';
export { type PlanFile, readPlanFile } from './plan/plan-file.js';
export type { JsonPlan } from './plan/plan-json.js';
export { changesOnlyKnownOwnOutputs, viewOfPlan } from './plan/plan-view.js';
export {
  EVERY_ELEMENT,
  type MarkedPath,
  type ResourceKind,
  type ResourceSchema,
  type Schemas,
} from './plan/resource-schema.js';
export { type Exit, OWN_PID, runProcess, type StopSignals } from './process.js';
export { Sandbox, SandboxUnavailable } from './sandbox/sandbox.js';
export { type ProcessContext, processContextOf } from './process-context.js';
export { sensitiveStringsOfOutputs, sensitiveStringsOfPlan, sensitiveStringsOfState, stringsIn } from './sensitive.js';
export { listResources } from './state-listing.js';
export { outputsOfState, sameRecords } from './state-records.js';
export { Transcript, type TranscriptSink } from './transcript.js';
export { unwrapState, wrapState } from './wrapping.js';
