export type { Message } from './consumer.js';
export { JobQueue } from './job-queue.js';
export { poolOfQueue, queueName } from './queue-name.js';
