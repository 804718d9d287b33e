export { StackdClient } from './client.js';
export { ConnectionError } from './transport.js';
export type { ConfigurationName } from './configurations-client.js';
export type { Readable } from './access-client.js';
