import type { WebhookDelivery, WebhookEvent } from '#contracts';
import { printable } from '#printable';
import { table, time } from '#report';
import { connect } from '../connect.js';
import { newSecret } from '../new-secret.js';
import { collect } from '../target.js';
import { readSecret } from '../terminal/secret.js';
import type { Terminal } from '../terminal/terminal.js';

interface Named {
  name: string;
}

export async function listWebhooks(terminal: Terminal): Promise<void> {
  const webhooks = await collect((await connect(terminal)).integrations.webhooks());
  const rows = webhooks.map(({ name, origin, events, stacks }) => [
    name,
    origin,
    events.join(', '),
    stacks?.join(', ') ?? 'all',
  ]);
  terminal.report(webhooks, table(['NAME', 'RECEIVER', 'EVENTS', 'STACKS'], rows, 'There are no webhooks.'));
}

/** Standard output gets the secret alone, for a script to capture. */
export async function createWebhook(
  terminal: Terminal,
  {
    name,
    url: given,
    event: events,
    stack: stacks,
  }: Named & { url?: string; event?: WebhookEvent[]; stack?: string[] },
): Promise<void> {
  const { integrations } = await connect(terminal);
  const url = given ?? (await readSecret(terminal, 'URL')).trim();
  const secret = newSecret();
  const webhook = await integrations.createWebhook({ name, url, secret, events, stacks });
  terminal.warn([
    printable(`Created webhook ${name} to ${webhook.origin}. Its signing secret is shown only this once.`),
  ]);
  terminal.report({ ...webhook, secret }, [secret]);
}

export async function testWebhook(terminal: Terminal, { name }: Named): Promise<void> {
  reportQueued(terminal, name, await (await connect(terminal)).integrations.testWebhook(name));
}

export async function retryDelivery(
  terminal: Terminal,
  { name, delivery }: Named & { delivery: string },
): Promise<void> {
  reportQueued(terminal, name, await (await connect(terminal)).integrations.redeliver(name, delivery));
}

export async function listDeliveries(terminal: Terminal, { name, limit }: Named & { limit: number }): Promise<void> {
  const deliveries = await collect((await connect(terminal)).integrations.deliveries(name), limit);
  const rows = deliveries.map((each) => [
    each.id,
    time(each.createdAt),
    each.event,
    each.runId ?? '',
    each.nextAttemptAt ? `next try ${time(each.nextAttemptAt)}` : each.status,
    String(each.attempts),
    each.lastResult ?? '',
  ]);
  const header = ['ID', 'CREATED', 'EVENT', 'RUN', 'STATUS', 'TRIES', 'LAST RESULT'];
  terminal.report(deliveries, table(header, rows, 'There are no deliveries.'));
}

export async function deleteWebhook(terminal: Terminal, { name }: Named): Promise<void> {
  await (await connect(terminal)).integrations.deleteWebhook(name);
  terminal.report({ name }, [printable(`Deleted webhook ${name}.`)]);
}

function reportQueued(terminal: Terminal, name: string, delivery: WebhookDelivery): void {
  terminal.report(delivery, [printable(`Sending ${delivery.id}. See: stackd webhook deliveries ${name}`)]);
}
