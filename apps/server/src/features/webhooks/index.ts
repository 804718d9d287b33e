export { WebhooksModule } from './webhooks.module.js';
export { type NewWebhook, WebhooksService } from './webhooks.service.js';
