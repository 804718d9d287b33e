export { describeLock, obstacleToPlanning, refuseIfHeld, refuseIfLocked } from './admission.js';
export * from './approval.js';
export { assessRisk, hasWorkLeft, type Risk } from './at-risk.js';
export type { Effect, LifecycleEvent, RoundOutcome } from './events.js';
export type { AdmissionFacts, ApprovedPlan, Rollout, RunFacts, RunState } from './facts.js';
export { causesOf, fullAddress, importBlocks, withoutSensitiveIds } from './holds.js';
export { decideJob, hasReported, type JobState, publicStatus } from './job-machine.js';
export * from './kinds.js';
export { decide, isStopping, STALE } from './run-machine.js';
