export * from './address-policy.js';
export * from './closed-ranges.js';
export * from './read-if-present.js';
export * from './rule.js';
