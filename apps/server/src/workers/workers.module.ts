import { Global, Module } from '@nestjs/common';
import { Queues } from './queues.js';
import { WorkersController } from './workers.controller.js';
import { WorkersService } from './workers.service.js';

@Global()
@Module({ controllers: [WorkersController], providers: [Queues, WorkersService], exports: [Queues, WorkersService] })
export class WorkersModule {}
