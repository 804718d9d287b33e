export { WorkersModule } from './workers.module.js';
export { WORKERS_CHANNEL, WorkersService, queuesOf } from './workers.service.js';
