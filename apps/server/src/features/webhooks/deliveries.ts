import { Injectable, type OnModuleInit } from '@nestjs/common';
import { WebhookDelivery, type WebhookMessage } from '#contracts';
import { AddressPolicy } from '#network';
import {
  Database,
  fromNow,
  newId,
  now,
  Outbox,
  OutboxRunner,
  type OutboxTask,
  sealedColumn,
  Sealer,
  sendRequest,
  Settings,
  standardSignature,
  type Transaction,
  type WebhookDeliveryRow,
  type WebhookRow,
} from '../../platform/index.js';

const KIND = 'webhook';
/** With the outbox's pauses, these span about a day. */
const ATTEMPTS = 30;
const DAY_MS = 86_400_000;

export const WEBHOOK_URL = sealedColumn('Webhook', 'url').json<string>();
export const WEBHOOK_SECRET = sealedColumn('Webhook', 'secret').json<string>();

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
    if (count > 0) await this.outbox.request(tx, KIND, id);
    return id;
  }

  async retry(tx: Transaction, id: string): Promise<void> {
    await this.outbox.request(tx, KIND, id);
    await tx.webhookDelivery.updateMany({ where: { id }, data: { status: 'pending' } });
  }

  async presenter(rows: readonly WebhookDeliveryRow[]): Promise<(row: WebhookDeliveryRow) => WebhookDelivery> {
    const due = await this.outbox.dueTimes(
      KIND,
      rows.map(({ id }) => id),
    );
    return (row) =>
      WebhookDelivery.parse({
        ...row,
        lastAttemptAt: row.lastAttemptAt?.toISOString() ?? null,
        nextAttemptAt: (row.status === 'pending' && due.get(row.id)?.toISOString()) || null,
        createdAt: row.createdAt.toISOString(),
      });
  }

  async #attempt({ subject: id, signal, isLastAttempt }: OutboxTask): Promise<void> {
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
  #post({ id, body }: WebhookDeliveryRow, webhook: WebhookRow, signal: AbortSignal): Promise<number> {
    const timestamp = String(Math.floor(now().getTime() / 1000));
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': standardSignature(this.sealer.open(WEBHOOK_SECRET, webhook), id, timestamp, body),
    };
    const init = { method: 'POST', headers, body, signal };
    return sendRequest(
      this.addresses.fetch,
      new URL(this.sealer.open(WEBHOOK_URL, webhook)),
      init,
      async (response) => {
        await response.body?.cancel();
        return response.status;
      },
    );
  }
}
