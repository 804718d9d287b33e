export * from './state.js';
export * from './text.js';
