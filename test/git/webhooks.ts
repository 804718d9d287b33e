import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebhookMessage, type CreateWebhook } from '#contracts';
import { collect } from '../support/cli.js';
import { startCloud } from '../support/cloud.js';
import { serveOnLoopback } from '../support/loopback.js';
import { descendantsOf } from '../support/process.js';
import { applied, approve, createStack, settled } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { newSecret, type Installation } from './support/followed-stack.js';
import { github } from './support/github.js';

const stackWith = (module: string) => ({
  'main.tfcomponent.hcl': `
    required_providers {
      local = { source = "hashicorp/local" }
    }
    provider "local" "this" {}
    component "app" {
      source    = "./app"
      providers = { local = provider.local.this }
    }`,
  'main.tfdeploy.hcl': 'deployment "test" {\n  inputs = {}\n}\n',
  'app/main.tf': module,
});

/** Answers with these statuses in turn, and then with 204. */
async function receiver(...statuses: number[]) {
  const received: { path: string; headers: any; body: string }[] = [];
  const url = await serveOnLoopback(async (request, response) => {
    received.push({ path: request.url!, headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 204, { location: '/elsewhere' }).end();
  });
  return { url, received };
}

export function describeWebhooks(installation: Installation) {
  const server = () => installation.servers[0]!;

  describe('an outgoing webhook', () => {
    async function subscribe(name: string, settings: Partial<CreateWebhook>) {
      const { integrations } = server().client;
      const [{ url, received }, secret] = [await receiver(), newSecret()];
      await integrations.createWebhook({ name, url, secret, ...settings });
      onTestFinished(() => integrations.deleteWebhook(name));
      return () => received.map(({ body, headers }) => WebhookMessage.parse(new Webhook(secret).verify(body, headers)));
    }

    it('is told, with a signature, of the events and stacks that it asked for', async () => {
      const { client } = server();
      const stack = await createStack(client);
      const all = await subscribe('all', {});
      const failures = await subscribe('failures', { events: ['failed'], stacks: [stack.name] });
      await subscribe('other', { stacks: ['other'] });

      // Each job has a folder of its own, so the next one finds this file gone.
      const file = 'resource "local_file" "a" {\n  filename = "a.txt"\n  content = "a"\n}\n';
      const run = applied(await approve(client, await stack.run(stackWith(file))));
      const check = await settled(client, (await client.checkDrift(stack.name, {})).runs[0]!);
      const failed = await stack.plan(stackWith('output "a" {\n  value = 1 + "a"\n}\n'));

      await expect.poll(all).toHaveLength(4);
      const inOrder = all().toSorted((a, b) => a.timestamp.localeCompare(b.timestamp));
      expect(inOrder.map(({ type, data }) => [type, data!.run.id, data!.run.status])).toEqual([
        ['approval-needed', run.id, 'awaiting_approval'],
        ['finished', run.id, 'applied'],
        ['drifted', check.id, 'planned'],
        ['failed', failed.id, 'failed'],
      ]);
      expect(inOrder[2]!.text).toBe(`${stack.name}/test has drifted: ${server().url}/runs/${check.id}`);
      await expect.poll(() => failures().map(({ type }) => type)).toEqual(['failed']);
      expect(await collect(client.integrations.deliveries('other'))).toEqual([]);
    });

    it('and the commit status say what a hold is about, until it ends', async () => {
      const { client } = server();
      const held = await subscribe('held', { events: ['held'] });
      const cloud = await startCloud(({ label }) => label === 'slow' && new Promise(() => {}));
      const module = cloud.resource('quick') + cloud.resource('slow', { body: 'input = terraform_data.quick.id' });
      const worker = await installation.cluster.startWorker({ pool: 'held', engine: engines[1] });
      const { stack, first, statusOf } = await installation.follow(github, {
        stack: { pool: 'held' },
        git: { autoApprove: true },
        files: { 'modules/app/main.tf': module },
      });
      await expect.poll(cloud.labels).toContain('slow');
      process.kill(descendantsOf(worker.pid, 'tofu')[0]!, 'SIGKILL');

      await expect.poll(held).toHaveLength(1);
      expect(held()[0]).toMatchObject({
        text: expect.stringMatching(/is on hold, since no state records .*terraform_data.slow/),
        data: { hold: { importBlocks: expect.stringContaining(`id = "${cloud.marks[0]!.id}"`) } },
      });
      const description = () => statusOf(first)?.description;
      await expect
        .poll(description)
        .toMatch(/^1 deployment: 1 failed. On hold. At risk: component.app.terraform_data.quick/);
      await client.resume({ stack: stack.name, deployment: 'test' }, { reason: 'Deleted both.' });
      await expect.poll(description).toBe('1 deployment: 1 failed.');
      await worker.stop();
    });

    it('is tried again under one id, follows no redirect, and lists what happened', async () => {
      const { cli, client } = server();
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
        server().output(),
      ]);
      expect(shown).toContain('webhook.retried');
      for (const hidden of ['private-path', secret]) expect(shown).not.toContain(hidden);
    });
  });
}
