import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { TOKEN_BACKDATE_SECONDS } from '#contracts';
import { echo, ECHO, output } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { applied, createStack, errorsOf, settled } from '../support/stacks.js';
import { tools } from '../support/tools.js';
import { searchableDev, type Searchable } from './support/installations.js';
import { search, signatureOf } from './support/places.js';
import { startReceiver, tokenStack } from './support/token-stack.js';

const LIMITS = { plan: 700, apply: 1100 };
const limitFlags = Object.entries(LIMITS).flatMap(([kind, seconds]) => [`--${kind}-time-limit-seconds`, `${seconds}`]);
let stackd: Searchable;
beforeAll(async () => {
  stackd = await searchableDev({ engine: tools.terraform, args: ['--concurrency', '1', ...limitFlags] });
});
afterAll(() => stackd?.stop());
const newStack = () => createStack(stackd.server.client);

const secondsOf = (time: string) => Math.floor(Date.parse(time) / 1000);
const posting = (url: string, first = '') => `
  resource "terraform_data" "post" {
    provisioner "local-exec" {
      command     = "${first} curl -sS --data $TOKEN ${url}"
      environment = { TOKEN = var.token }
    }
  }`;

describe('an identity token', () => {
  it("is minted only for the jobs that reach it, and expires at the job's time limit", async () => {
    let received = '';
    const url = await startReceiver((token) => void (received = token));
    const stack = await newStack();
    const files = { ...tokenStack(posting(url), echo('bystander')), 'echo/main.tf': ECHO };
    const jobs = await collect(stack.client.jobs(applied(await stack.apply(files)).id));

    const withTokens = jobs.filter(({ identities }) => identities.length > 0);
    expect(withTokens.map(({ kind, component }) => `${kind} ${component}`).sort()).toEqual([
      'apply component.user',
      'plan component.user',
    ]);
    expect(jobs.filter(({ component }) => component === 'component.bystander')).toHaveLength(2);
    for (const { kind, identities, startedAt } of withTokens) {
      const claims = { aud: 'cloud', terraform_operation: kind, exp: secondsOf(startedAt!) + LIMITS[kind] };
      expect(identities).toMatchObject([{ name: 'cloud', claims }]);
    }
    expect(decodeJwt(received)).toEqual(withTokens.find(({ kind }) => kind === 'apply')!.identities[0]!.claims);
  });

  it('is minted when its job starts, however long that was queued', async () => {
    const [busy, waiting] = [await newStack(), await newStack()];
    const { client } = busy;
    const run = await waiting.run(tokenStack(posting(await startReceiver(() => {}))));
    const applyJob = async () => (await collect(client.jobs(run.id))).find(({ kind }) => kind === 'apply');
    let queued: Awaited<ReturnType<typeof applyJob>>;
    const holdsOnlySlot = await startReceiver(async () => {
      await client.approve(run.id, {});
      await expect.poll(applyJob).toBeDefined();
      await expect.poll(() => Date.now() - 1000).toBeGreaterThan(Date.parse((await applyJob())!.createdAt));
      queued = await applyJob();
    });
    applied(await busy.apply(tokenStack(posting(holdsOnlySlot))));
    applied(await settled(client, run, 2));

    expect(queued).toMatchObject({ status: 'queued', identities: [] });
    const { iat } = (await applyJob())!.identities[0]!.claims;
    expect(iat + TOKEN_BACKDATE_SECONDS).toBeGreaterThan(secondsOf(queued!.createdAt));
  });
});

describe('a token that gets past the ephemeral mark', () => {
  it('is scrubbed from a state, which is kept and flagged, and from outputs and logs', async () => {
    let token = '';
    const url = await startReceiver((received) => void (token = received));
    const module = `${posting(url, 'printf %s $TOKEN | tee copied;')}
      resource "terraform_data" "copy" {
        input = "Bearer \${file("copied\${substr(terraform_data.post.id, 0, 0)}")}"
      }
      output "copy" { value = terraform_data.copy.output }`;
    const stack = await newStack();
    const run = applied(await stack.apply(tokenStack(module, output('copy', 'component.user.copy'))));

    expect(run.diagnostics).toMatchObject([
      { severity: 'warning', summary: expect.stringContaining('token was removed') },
    ]);
    expect((await stack.state('component.user')).outputs.copy.value).toBe('Bearer ephemeral-token-removed');
    expect(await stack.outputs()).toEqual({ copy: 'Bearer ephemeral-token-removed' });
    const versions = await collect(stack.client.stateVersions({ stack: stack.name, deployment: 'test' }));
    expect(versions).toMatchObject([{ scrubbed: true, resources: 2 }]);
    expect(await search(stackd.places, [signatureOf(token)])).toEqual([]);
  });

  it('has the plan that holds it refused', async () => {
    let token = '';
    const stack = await newStack();
    applied(await stack.apply(tokenStack(posting(await startReceiver((received) => void (token = received))))));
    const run = await stack.apply(tokenStack(`resource "terraform_data" "pasted" { input = "${token}" }`));

    expect([run.status, JSON.stringify(errorsOf(run))]).toEqual([
      'failed',
      expect.stringContaining('holds an identity token'),
    ]);
    expect(await stack.jobs(run, 'apply')).toEqual([]);
    const { database, decrypted, logs, api } = stackd.places;
    expect(await search({ database, decrypted, logs, api }, [signatureOf(token)])).toEqual([
      'decrypted: ArchiveChunk.content',
    ]);
  });
});
