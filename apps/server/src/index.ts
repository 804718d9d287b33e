export { ServerSettings } from './settings.js';
export { startServer, type RunningServer } from './start-server.js';
