export { DriftChecks } from './drift-checks.js';
export { DriftModule } from './drift.module.js';
