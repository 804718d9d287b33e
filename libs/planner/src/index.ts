export { applyRound, type ApplyingDecision } from './apply-round.js';
export { checkApproval } from './approval.js';
export { distinctDiagnostics } from './findings.js';
export { dependenciesFirst } from './graph.js';
export * from './model.js';
export { planRound, type PlanningDecision } from './plan-round.js';
export { publishOutputs } from './publishing.js';
export { isReadAsStable } from './stable-keys.js';
