export { ServerSettings } from './platform/index.js';
export { startServer } from './start-server.js';
