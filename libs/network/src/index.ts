export * from './closed-ranges.js';
export * from './rule.js';
