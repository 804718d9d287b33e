import { Global, Module } from '@nestjs/common';
import { OutboxRunner } from './outbox-runner.js';
import { Outbox } from './outbox.js';

@Global()
@Module({ providers: [Outbox, OutboxRunner], exports: [Outbox, OutboxRunner] })
export class OutboxModule {}
