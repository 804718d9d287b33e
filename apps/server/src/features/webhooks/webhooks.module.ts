import { Module } from '@nestjs/common';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { Announcer } from './announcer.js';
import { Deliveries } from './deliveries.js';
import { WebhooksService } from './webhooks.service.js';

@Module({
  imports: [ExecutionModule, StacksModule],
  providers: [Announcer, Deliveries, WebhooksService],
  exports: [WebhooksService],
})
export class WebhooksModule {}
