export { StackdClient } from './client.js';
export { ConnectionError } from './transport.js';
