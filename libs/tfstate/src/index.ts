export * from './objects.js';
export * from './state.js';
export * from './text.js';
