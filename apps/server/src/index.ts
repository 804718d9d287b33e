export { ServerSettings } from './platform/index.js';
export { type RunningServer, startServer } from './start-server.js';
