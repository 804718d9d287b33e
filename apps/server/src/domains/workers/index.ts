export { WorkersModule } from './workers.module.js';
export { WORKERS_CHANNEL, WorkersService } from './workers.service.js';
