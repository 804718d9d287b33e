export { WorkerSettings } from './settings.js';
