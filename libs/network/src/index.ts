export * from './address-policy.js';
export * from './closed-ranges.js';
export { ClosedAddressError, fetchFailure, isTransientCode, isTransientStatus, TransientError } from './failure.js';
export { type Fetch, unrestrictedFetch, useProxiesGlobally } from './proxy.js';
export { portOf, proxyFor } from './proxy-choice.js';
export * from './read-if-present.js';
export * from './retry.js';
export * from './rule.js';
