import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { z } from 'zod';
import { type CreateWebhook, type Page, type PageQuery, ProblemError, Webhook, type WebhookDelivery } from '#contracts';
import { StackDeletion } from '../../domains/stacks/index.js';
import {
  audit,
  type Caller,
  Database,
  isUniqueViolation,
  newId,
  pageArguments,
  Sealer,
  toPage,
  type Transaction,
  type WebhookRow,
} from '../../platform/index.js';
import { Deliveries, WEBHOOK_SECRET, WEBHOOK_URL } from './deliveries.js';

export type NewWebhook = z.output<typeof CreateWebhook>;

@Injectable()
export class WebhooksService implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly deliveries: Deliveries,
    private readonly deletion: StackDeletion,
  ) {}

  onModuleInit(): void {
    this.deletion.observe(async (tx, { name }, actor) => ({ withdrawn: await withdrawStack(tx, name, actor) }));
  }

  async list(query: PageQuery): Promise<Page<Webhook>> {
    return toPage(await this.db.webhook.findMany(pageArguments(query)), query, present);
  }

  async create({ actor }: Caller, { name, url, secret, events, stacks }: NewWebhook): Promise<Webhook> {
    const id = newId('webhook');
    const details = { name, origin: new URL(url).origin, events, stacks: stacks ?? [] };
    const sealed = {
      url: this.sealer.seal(WEBHOOK_URL, { id }, url),
      secret: this.sealer.seal(WEBHOOK_SECRET, { id }, secret),
    };
    try {
      return await this.db.$transaction(async (tx) => {
        await audit(tx, { actor, action: 'webhook.created', details });
        return present(await tx.webhook.create({ data: { id, ...details, ...sealed } }));
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new ProblemError('already_exists', `There is already a webhook named "${name}".`);
    }
  }

  async delete({ actor }: Caller, name: string): Promise<void> {
    const id = await this.#idOf(name);
    await this.db.$transaction(async (tx) => {
      await tx.webhook.deleteMany({ where: { id } });
      await audit(tx, { actor, action: 'webhook.deleted', details: { name } });
    });
  }

  async test({ actor }: Caller, name: string): Promise<WebhookDelivery> {
    const webhookId = await this.#idOf(name);
    const id = await this.db.$transaction(async (tx) => {
      await audit(tx, { actor, action: 'webhook.tested', details: { name } });
      return this.deliveries.add(tx, webhookId, { type: 'test', text: `A test of webhook ${name}.`, data: null });
    });
    return this.#delivery(name, id);
  }

  async listDeliveries(name: string, query: PageQuery): Promise<Page<WebhookDelivery>> {
    const page = pageArguments(query, 'desc');
    const where = { ...page.where, webhookId: await this.#idOf(name) };
    const rows = await this.db.webhookDelivery.findMany({ ...page, where });
    return toPage(rows, query, await this.deliveries.presenter(rows));
  }

  async retry({ actor }: Caller, name: string, id: string): Promise<WebhookDelivery> {
    await this.#delivery(name, id);
    await this.db.$transaction(async (tx) => {
      await this.deliveries.retry(tx, id);
      await audit(tx, { actor, action: 'webhook.retried', details: { name, delivery: id } });
    });
    return this.#delivery(name, id);
  }

  async #delivery(name: string, id: string): Promise<WebhookDelivery> {
    const row = await this.db.webhookDelivery.findUnique({ where: { id, webhookId: await this.#idOf(name) } });
    if (!row) throw new ProblemError('not_found', `Webhook "${name}" has no delivery ${id}.`);
    return (await this.deliveries.presenter([row]))(row);
  }

  async #idOf(name: string): Promise<string> {
    const row = await this.db.webhook.findUnique({ where: { name }, select: { id: true } });
    if (!row) throw new ProblemError('not_found', `There is no webhook named "${name}".`);
    return row.id;
  }
}

/** A webhook that is left with no stack is deleted, since an empty list stands for all. */
async function withdrawStack(tx: Transaction, stack: string, actor: string): Promise<string[]> {
  const notes: string[] = [];
  for (const { id, name, stacks: before } of await tx.webhook.findMany({ where: { stacks: { has: stack } } })) {
    const stacks = before.filter((each) => each !== stack);
    if (stacks.length > 0) await tx.webhook.updateMany({ where: { id }, data: { stacks } });
    else await tx.webhook.deleteMany({ where: { id } });
    await audit(tx, {
      actor,
      action: stacks.length > 0 ? 'webhook.changed' : 'webhook.deleted',
      details: { name, stacks },
    });
    notes.push(
      stacks.length > 0 ? `its place in webhook "${name}"` : `webhook "${name}", which was for no other stack`,
    );
  }
  return notes;
}

function present({ stacks, createdAt, ...row }: WebhookRow): Webhook {
  return Webhook.parse({ ...row, stacks: stacks.length > 0 ? stacks : null, createdAt: createdAt.toISOString() });
}
