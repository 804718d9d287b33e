import MarkdownIt from 'markdown-it';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { WebhookMessage, type CreateWebhook } from '#contracts';
import { collect } from '../support/cli.js';
import { startCloud } from '../support/cloud.js';
import { type Cluster, type ClusterServer, startCluster } from '../support/cluster.js';
import { descendantsOf } from '../support/process.js';
import { applied, approve, createStack, settled } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { APPROVING_RULE, followingOn, IDLE, moduleWith, newSecret, STACK } from './support/followed-stack.js';
import { github } from './support/github.js';
import { gitlab } from './support/gitlab.js';
import { receiver } from './support/receiver.js';

const MARKUP = '</details><img src=x onerror=alert(1)> ``` [a](http://a.invalid) | @everyone';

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

let cluster: Cluster;
let servers: ClusterServer[];
const frozen = new Set<ClusterServer>();
const server = () => servers[0]!;
const follow = followingOn(() => servers.filter((each) => each.running() && !frozen.has(each)));

beforeAll(async () => {
  cluster = await startCluster({ env: { STACKD_LEASE_SECONDS: '10' } });
  servers = [await cluster.startServer(), await cluster.startServer()];
  await cluster.startWorker();
});
afterAll(() => cluster?.stop());

async function whileFrozen<Result>(which: ClusterServer, work: () => Promise<Result>) {
  frozen.add(which);
  which.signal('SIGSTOP');
  return work().finally(() => {
    which.signal('SIGCONT');
    frozen.delete(which);
  });
}

describe.each([
  { dialect: github, failed: 'failure' },
  { dialect: gitlab, failed: 'failed' },
])('a stack that follows $dialect.name', ({ dialect, failed }) => {
  it('plans a pull request, in one comment that stays up to date and shows markup as text', async () => {
    const files = { 'shop/main.tfdeploy.hcl': '' };
    const { client, stack, host, propose, statusOf, commentsOn } = await follow(dialect, {
      files,
      git: { autoApprove: true },
    });
    const broken = await propose(1, { 'shop/main.tfdeploy.hcl': 'deployment "test" {\n  colour = "<b>"\n}\n' });
    await expect.poll(() => statusOf(broken)).toMatchObject({ state: failed, name: `stackd/${stack.name}/plan` });
    expect(commentsOn(1)).toEqual([expect.stringContaining('on main.tfdeploy.hcl line 2')]);

    const module = `resource "terraform_data" "a" {
      for_each = toset([${JSON.stringify(MARKUP)}])
      input    = { shown = "\${each.key}\\n/merge", hidden = sensitive("the-password") }
    }`;
    const mended = await propose(1, { ...STACK, ...APPROVING_RULE, 'modules/app/main.tf': module });
    expect(await settled(client, mended.run)).toMatchObject({ status: 'planned', operation: 'plan', approvals: [] });
    await expect.poll(() => commentsOn(1)).toEqual([expect.stringContaining('1 to add')]);
    await expect.poll(() => statusOf(mended)?.state).toBe('success');

    const [comment = ''] = commentsOn(1);
    const html = new MarkdownIt({ html: true, linkify: true }).render(comment);
    expect(comment).toContain(`terraform_data.a[${JSON.stringify(MARKUP)}] will be created`);
    expect(comment).not.toMatch(/the-password|colour|^\//m);
    expect(html.replace(/<code.*?<\/code>/gs, '')).not.toMatch(/img|a\.invalid|everyone/);
    expect(host.comments).toHaveLength(1);

    const { configurationId } = await client.run(mended.run.id);
    await expect(client.startRuns(stack.name, { configurationId, operation: 'apply' })).rejects.toMatchObject({
      code: 'speculative_configuration',
    });
  });
});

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
    const worker = await cluster.startWorker({ pool: 'held', engine: engines[1] });
    const { stack, first, statusOf } = await follow(github, {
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
});

describe('when a server crashes', () => {
  it('another finds the comment that it was adding, and does not add it again', async () => {
    const [crashing, other] = servers as [ClusterServer, ClusterServer];
    const { stack, host, first, propose, commentsOn, statusOf } = await follow(github, IDLE);
    await expect.poll(() => statusOf(first)).toBeDefined();
    host.intercept = (route, reply) => (/^POST .*comments$/.test(route) ? null : reply);
    const proposed = await whileFrozen(other, async () => {
      const commit = await propose(1, moduleWith('proposed'));
      await expect.poll(() => commentsOn(1)).toHaveLength(1);
      await crashing.kill();
      expect(statusOf(commit)).toBeUndefined();
      return commit;
    });

    await expect.poll(() => statusOf(proposed)?.state).toBe('pending');
    expect(commentsOn(1)).toHaveLength(1);
    expect(await collect(other.client.integrations.gitCommits(stack.name))).toHaveLength(2);
  });
});
