export { Connections } from './connections.js';
export { GitModule } from './git.module.js';
export { Hooks } from './hooks.js';
