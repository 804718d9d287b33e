import { z } from 'zod';
import { isPrivateChannel } from './access.js';
import { Name, Timestamp } from './common.js';
import { Hold, RunSummary } from './run.js';

export const WebhookEvent = z.enum(['approval-needed', 'failed', 'finished', 'drifted', 'held']);
export type WebhookEvent = z.infer<typeof WebhookEvent>;

export const CreateWebhook = z.strictObject({
  name: Name,
  url: z
    .string()
    .max(2000)
    .refine(isPrivateChannel, { error: 'must be an https:// URL; plain HTTP is only for loopback hosts', abort: true })
    .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(new URL(url).href), 'must have no user name or password'),
  /** As the Standard Webhooks specification writes a key. */
  secret: z
    .string()
    .regex(/^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/, 'must be "whsec_" and then 24 to 64 random bytes in base64'),
  events: z.array(WebhookEvent).min(1).max(10).default(WebhookEvent.options),
  /** Null for all stacks. */
  stacks: z.array(Name).min(1).max(500).nullable().default(null),
});
export type CreateWebhook = z.input<typeof CreateWebhook>;

export const Webhook = z.object({
  name: z.string(),
  /** The rest of the URL may be a secret. */
  origin: z.string(),
  events: z.array(WebhookEvent),
  stacks: z.array(z.string()).nullable(),
  createdAt: Timestamp,
});
export type Webhook = z.infer<typeof Webhook>;

/** The body of a delivery. */
export const WebhookMessage = z.object({
  type: z.enum([...WebhookEvent.options, 'test']),
  timestamp: Timestamp,
  /** One sentence, for a chat channel. */
  text: z.string(),
  /** Null in a test. The URL is the run's page in the console. Only `held` has a hold. */
  data: z.object({ run: RunSummary, url: z.string(), hold: Hold.optional() }).nullable(),
});
export type WebhookMessage = z.infer<typeof WebhookMessage>;

export const WebhookDelivery = z.object({
  /** Sent as `webhook-id`. */
  id: z.string(),
  event: WebhookMessage.shape.type,
  runId: z.string().nullable(),
  status: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.number().int(),
  /** Such as `HTTP 503`. */
  lastResult: z.string().nullable(),
  lastAttemptAt: Timestamp.nullable(),
  nextAttemptAt: Timestamp.nullable(),
  createdAt: Timestamp,
});
export type WebhookDelivery = z.infer<typeof WebhookDelivery>;
