import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Hold, isFinal, type RunSummary, type WebhookEvent } from '#contracts';
import type { Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';
import { causesOf, withoutSensitiveIds } from '../holds/hold-text.js';
import { Holds } from '../holds/holds.js';
import { TokenIssuer } from '../identity/token-issuer.js';
import { runUrl } from '../outbox/run-url.js';
import { RunEvents, type StatusEvent } from '../runs/run-events.js';
import { openReport } from '../runs/run-report.js';
import { summarise } from '../runs/run-views.js';
import { Deliveries } from './deliveries.js';

const WITHHELD_REASON = "Not approved automatically. The run's page says why.";

/** Turns runs' changes of status into deliveries. */
@Injectable()
export class Announcer implements OnModuleInit {
  constructor(
    private readonly events: RunEvents,
    private readonly deliveries: Deliveries,
    private readonly holds: Holds,
    private readonly issuer: TokenIssuer,
    private readonly sealer: Sealer,
  ) {}

  onModuleInit(): void {
    this.events.observeStatus((tx, runId, event) => this.#announce(tx, runId, event));
  }

  async #announce(tx: Transaction, runId: string, { status }: StatusEvent): Promise<void> {
    if (status !== 'awaiting_approval' && !isFinal(status)) return;
    // The lock keeps a webhook that is deleted just now from failing the run's transaction.
    const webhooks = await tx.$queryRaw<{ id: string; events: string[]; stacks: string[] }[]>`
      SELECT id, events, stacks FROM "Webhook" ORDER BY id FOR KEY SHARE`;
    if (webhooks.length === 0) return;

    const name = { select: { name: true } };
    const row = await tx.run.findUniqueOrThrow({ where: { id: runId }, include: { stack: name, deployment: name } });
    const isSensitive = row.reason === openReport(this.sealer, row).sensitiveReason;
    const run = summarise({ ...row, reason: isSensitive ? WITHHELD_REASON : row.reason });
    const url = runUrl(this.issuer.url, runId);
    const send = async (type: WebhookEvent, news: string, hold?: Hold): Promise<void> => {
      const text = `${run.stack}/${run.deployment} ${news}: ${url}`;
      for (const { id, events, stacks } of webhooks) {
        if (events.includes(type) && (stacks.length === 0 || stacks.includes(run.stack)))
          await this.deliveries.add(tx, id, { type, text, data: { run, url, hold } });
      }
    };

    const type = eventOf(run);
    if (type) await send(type, newsOf(type, run));
    const hold = isFinal(status) ? await this.holds.concerning(tx, row) : undefined;
    if (hold) await send('held', `is on hold, since ${causesOf(hold)}`, withoutSensitiveIds(hold));
  }
}

function eventOf({ status, mode, drifted }: RunSummary): WebhookEvent | undefined {
  if (status === 'awaiting_approval') return 'approval-needed';
  if (status === 'failed') return 'failed';
  if (mode !== 'drift') return 'finished';
  return drifted ? 'drifted' : undefined;
}

function newsOf(type: WebhookEvent, { status, operation }: RunSummary): string {
  if (type === 'approval-needed') return 'has a plan that waits for approval';
  if (type === 'drifted') return 'has drifted';
  return `ended its ${operation} run as ${status}`;
}
