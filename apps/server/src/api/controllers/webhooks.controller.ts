import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CreateWebhook, type Page, pageOf, PageQuery, Webhook, WebhookDelivery } from '#contracts';
import { type NewWebhook, WebhooksService } from '../../features/webhooks/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

@Controller('v1/webhooks')
export class WebhooksController {
  constructor(private readonly webhooks: WebhooksService) {}

  @Get()
  @Requires('admin')
  @Returns(pageOf(Webhook))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Webhook>> {
    return this.webhooks.list(query);
  }

  @Post()
  @Requires('admin')
  @Idempotent()
  @Returns(Webhook, 201)
  create(@CurrentCaller() caller: Caller, @Body({ schema: CreateWebhook }) webhook: NewWebhook): Promise<Webhook> {
    return this.webhooks.create(caller, webhook);
  }

  @Delete(':name')
  @Requires('admin')
  @ReturnsNothing()
  delete(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<void> {
    return this.webhooks.delete(caller, name);
  }

  @Post(':name/test')
  @Requires('admin')
  @Idempotent()
  @Returns(WebhookDelivery, 202)
  test(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<WebhookDelivery> {
    return this.webhooks.test(caller, name);
  }

  @Get(':name/deliveries')
  @Requires('admin')
  @Returns(pageOf(WebhookDelivery))
  deliveries(
    @Param('name') name: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<WebhookDelivery>> {
    return this.webhooks.listDeliveries(name, query);
  }

  @Post(':name/deliveries/:delivery/retry')
  @Requires('admin')
  @Idempotent()
  @Returns(WebhookDelivery, 202)
  retry(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Param('delivery') delivery: string,
  ): Promise<WebhookDelivery> {
    return this.webhooks.retry(caller, name, delivery);
  }
}
