import { Injectable, type OnModuleInit } from '@nestjs/common';
import { WebhookDelivery, type WebhookMessage } from '#contracts';
import { fromNow, now } from '../database/clock.js';
import { Database, type Transaction } from '../database/database.js';
import type { Webhook, WebhookDelivery as DeliveryRow } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { OutboxRunner } from '../outbox/outbox-runner.js';
import { Outbox } from '../outbox/outbox.js';
import { send } from '../outbox/send.js';
import type { Task } from '../outbox/task.js';
import { Settings } from '../settings.js';
import { standardSignature } from './signature.js';
import { AddressPolicy } from '#network';

const KIND = 'webhook';
/** With the outbox's pauses, these span about a day. */
const ATTEMPTS = 30;
const DAY_MS = 86_400_000;

@Injectable()
export class Deliveries implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly outbox: Outbox,
    private readonly runner: OutboxRunner,
    private readonly settings: Settings,
    private readonly addresses: AddressPolicy,
  ) {}

  onModuleInit(): void {
    this.runner.register(KIND, { attempts: ATTEMPTS, perform: (task) => this.#attempt(task) });
  }

  /** A round's event is delivered once, however often its reason changes. */
  async add(tx: Transaction, webhookId: string, message: Omit<WebhookMessage, 'timestamp'>): Promise<string> {
    const id = newId('delivery');
    const body = JSON.stringify({ ...message, timestamp: now().toISOString() });
    const { id: runId, rounds: round } = message.data?.run ?? {};
    const data = { id, webhookId, event: message.type, runId, round, body };
    const { count } = await tx.webhookDelivery.createMany({ data, skipDuplicates: true });
    if (count > 0) await this.outbox.ask(tx, KIND, id);
    return id;
  }

  async retry(tx: Transaction, id: string): Promise<void> {
    await this.outbox.ask(tx, KIND, id);
    await tx.webhookDelivery.updateMany({ where: { id }, data: { status: 'pending' } });
  }

  async presenter(rows: readonly DeliveryRow[]): Promise<(row: DeliveryRow) => WebhookDelivery> {
    const tasks = await this.db.outboxTask.findMany({
      where: { kind: KIND, subject: { in: rows.map(({ id }) => id) } },
    });
    const due = new Map(tasks.map(({ subject, dueAt }) => [subject, dueAt.toISOString()]));
    return (row) =>
      WebhookDelivery.parse({
        ...row,
        lastAttemptAt: row.lastAttemptAt?.toISOString() ?? null,
        nextAttemptAt: (row.status === 'pending' && due.get(row.id)) || null,
        createdAt: row.createdAt.toISOString(),
      });
  }

  async #attempt({ subject: id, signal, isLastAttempt }: Task): Promise<void> {
    const row = await this.db.webhookDelivery.findUnique({ where: { id }, include: { webhook: true } });
    if (row?.status !== 'pending') return;
    const { ok, lastResult } = await this.#post(row, row.webhook, signal).then(
      (status) => ({ ok: status >= 200 && status < 300, lastResult: `HTTP ${status}` }),
      (error: Error) => ({ ok: false, lastResult: error.message }),
    );
    if (!ok) signal.throwIfAborted();

    const status = ok ? 'delivered' : isLastAttempt ? 'failed' : 'pending';
    const data = { status, lastResult, lastAttemptAt: now(), attempts: { increment: 1 } };
    await this.db.webhookDelivery.updateMany({ where: { id }, data });
    const lastAttemptAt = { lt: fromNow(-this.settings.logRetentionDays * DAY_MS) };
    await this.db.webhookDelivery.deleteMany({ where: { webhookId: row.webhookId, lastAttemptAt } });
    if (!ok) throw new Error(lastResult);
  }

  /** Gives only the status: what a receiver answers is never kept, so a webhook cannot be used to read a page. */
  #post({ id, body }: DeliveryRow, webhook: Webhook, signal: AbortSignal): Promise<number> {
    const open = (column: 'url' | 'secret'): string =>
      this.sealer.openJson<string>(`Webhook.${column}:${webhook.id}`, webhook[column]);
    const timestamp = String(Math.floor(now().getTime() / 1000));
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': standardSignature(open('secret'), id, timestamp, body),
    };
    const init = { method: 'POST', headers, body, signal };
    return send(this.addresses.fetch, new URL(open('url')), init, async (response) => {
      await response.body?.cancel();
      return response.status;
    });
  }
}
