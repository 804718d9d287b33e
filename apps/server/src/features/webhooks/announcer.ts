import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Hold, isFinal, type RunSummary, type WebhookEvent } from '#contracts';
import { causesOf } from '#runs';
import { RunEvents, RunViews, type StatusEvent } from '../../domains/execution/index.js';
import { PublicUrl, type Transaction } from '../../platform/index.js';
import { Deliveries } from './deliveries.js';

/** Turns runs' changes of status into deliveries. */
@Injectable()
export class Announcer implements OnModuleInit {
  constructor(
    private readonly events: RunEvents,
    private readonly deliveries: Deliveries,
    private readonly views: RunViews,
    private readonly publicUrl: PublicUrl,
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

    const { run, hold: concerning } = await this.views.withoutSensitiveText(tx, runId);
    const url = this.publicUrl.ofRun(runId);
    const send = async (type: WebhookEvent, news: string, hold?: Hold): Promise<void> => {
      const text = `${run.stack}/${run.deployment} ${news}: ${url}`;
      for (const { id, events, stacks } of webhooks) {
        if (events.includes(type) && (stacks.length === 0 || stacks.includes(run.stack)))
          await this.deliveries.add(tx, id, { type, text, data: { run, url, hold } });
      }
    };

    const type = eventOf(run);
    if (type) await send(type, newsOf(type, run));
    if (concerning && isFinal(status)) await send('held', `is on hold, since ${causesOf(concerning)}`, concerning);
  }
}

function eventOf({ status, mode, drifted }: RunSummary): WebhookEvent | undefined {
  if (status === 'awaiting_approval') return 'approval-needed';
  if (status === 'failed') return 'failed';
  if (mode !== 'drift') return 'finished';
  return drifted ? 'drifted' : undefined;
}

function newsOf(type: WebhookEvent, { status, operation, denied }: RunSummary): string {
  if (denied && type !== 'finished') return 'has a plan that a policy denied';
  if (type === 'approval-needed') return 'has a plan that waits for approval';
  if (type === 'drifted') return 'has drifted';
  return `ended its ${operation} run as ${status}`;
}
