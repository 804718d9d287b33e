export type { Consumer } from './consumer.js';
export { JobQueue } from './job-queue.js';
export { queueName } from './queue-name.js';
