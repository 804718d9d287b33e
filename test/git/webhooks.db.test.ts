import { Webhook } from 'standardwebhooks';
import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { receiver } from './support/receiver.js';

const here = useInProcess({ serverCount: 2 });

describe('an outgoing webhook', () => {
  it('is tried again under one id, follows no redirect, and lists what happened', async () => {
    const { cli, client } = here.server;
    const { url, received } = await receiver(307);
    const secret = (await cli(['webhook', 'create', 'chat'], { input: `${url}/private-path\n` })).stdout.trim();
    const { id } = await client.integrations.testWebhook('chat');
    const deliveries = () => collect(client.integrations.deliveries('chat'));
    await expect.poll(deliveries, { interval: 200 }).toMatchObject([{ id, status: 'delivered', attempts: 2 }]);
    await client.integrations.redeliver('chat', id);
    await expect.poll(deliveries, { interval: 200 }).toMatchObject([{ id, status: 'delivered', attempts: 3 }]);

    expect(received.map(({ path, headers }) => `${path} ${headers['webhook-id']}`)).toEqual(
      Array(3).fill(`/private-path ${id}`),
    );
    for (const { body, headers } of received)
      expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: 'test' });
    expect((await cli(['webhook', 'deliveries', 'chat'])).stdout).toMatch(/test +delivered +3 +HTTP 204/);
    const shown = JSON.stringify([
      await collect(client.integrations.webhooks()),
      await collect(client.access.audit()),
      here.server.output(),
    ]);
    expect(shown).toContain('webhook.retried');
    for (const hidden of ['private-path', secret]) expect(shown).not.toContain(hidden);
  });
});
