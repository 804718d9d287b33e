import { Module } from '@nestjs/common';
import { Announcer } from './announcer.js';
import { Deliveries } from './deliveries.js';
import { WebhooksController } from './webhooks.controller.js';
import { WebhooksService } from './webhooks.service.js';

@Module({ controllers: [WebhooksController], providers: [Announcer, Deliveries, WebhooksService] })
export class WebhooksModule {}
