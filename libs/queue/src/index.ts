export type { Consumer } from './consumer.js';
export { JobQueue } from './job-queue.js';
export { poolOfQueue, queueName } from './queue-name.js';
