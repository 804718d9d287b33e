export { WorkerSettings } from './settings.js';
export { startWorker } from './start-worker.js';
