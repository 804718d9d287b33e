import { zipSync } from 'fflate';
import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Run } from '#contracts';
import { JobQueue } from '#queue';
import { sampleOf } from '../support/samples.js';
import { applied, approve, changesOf, createStack, settled } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { searchableCluster, searchableDev, type Searchable } from './support/installations.js';
import { search, signatureOf } from './support/places.js';
import { startReceiver, tokenStack } from './support/token-stack.js';
import { startVaultShop, type VaultShop } from './support/vault-shop.js';

describe.each(
  sampleOf([
    { name: 'OpenTofu on a worker, with Valkey', start: () => searchableCluster(engines[1]) },
    { name: 'Terraform under stackd dev', start: () => searchableDev({ engine: engines[0] }) },
  ]),
)('the Vault example on $name', ({ start }) => {
  let stackd: Searchable;
  let shop: VaultShop;
  let created: Run;
  let run: Run;
  /** What the searches found: while each job's engine waited for its login, before approval, and at the end. */
  const found = { secrets: new Set<string>(), landmarks: new Set<string>() };

  async function searchEverywhere() {
    const secrets = [shop.secret, ...new Set(shop.logins.map(({ jwt }) => signatureOf(jwt)))];
    for (const finding of await search(stackd.places, secrets)) found.secrets.add(finding);
    // Only a state says this, and a saved plan holds one, compressed.
    const { decrypted, api } = stackd.places;
    for (const finding of await search({ decrypted, api }, ['"terraform_version":'])) found.landmarks.add(finding);
  }

  beforeAll(async () => {
    stackd = await start();
    shop = await startVaultShop(stackd.server);
    // The provider logs in only when it has something to read, which a first plan has not.
    created = applied(await settled(stackd.server.client, await shop.start({ autoApprove: true })));
    await shop.raiseVersion();

    const searches = new Map<string, Promise<void>>();
    shop.whileLoginWaits = async ({ jwt }) => {
      if (!searches.has(jwt)) searches.set(jwt, searchEverywhere());
      await searches.get(jwt);
    };
    const { client } = stackd.server;
    run = await settled(client, await shop.start());
    await searchEverywhere();
    run = applied(run.status === 'awaiting_approval' ? await approve(client, run) : run);
    await Promise.all([...searches.values(), searchEverywhere()]);
  }, 240_000);
  afterAll(() => Promise.all([shop?.stop(), stackd?.stop()]));

  it('plans as the read role and applies as the write role, with one token for each job', () => {
    const logins = [...new Map(shop.logins.map(({ jwt, role }) => [jwt, role]))].map(([jwt, role]) => {
      const claims = decodeJwt<Record<string, string>>(jwt);
      return `${claims.terraform_operation} ${claims.terraform_component} as ${role}`;
    });
    expect(logins).toEqual([
      'apply component.mount as shop-dev-write',
      'apply component.secrets as shop-dev-write',
      'plan component.mount as shop-dev-read',
      'apply component.secrets as shop-dev-write',
    ]);
    expect([created, run].flatMap(changesOf)).toEqual([
      'component.mount vault_mount.this create',
      'component.secrets vault_kv_secret_v2.payments create',
      'component.secrets vault_kv_secret_v2.payments update',
    ]);
  });

  it("gives the plan's token neither the write role nor the secret", async () => {
    const { jwt } = shop.logins.find(({ role }) => role === 'shop-dev-read')!;
    const refusal = await shop.logIn({ jwt, role: 'shop-dev-write' });
    expect([refusal.status, refusal.body.errors]).toEqual([
      400,
      [expect.stringContaining('claim "sub" does not match')],
    ]);

    const session = (await shop.logIn({ jwt, role: 'shop-dev-read' })).body.auth.client_token;
    const statusOf = async (route: string, json?: object) => (await shop.vault.call(route, json, session)).status;
    expect(await statusOf('GET sys/mounts/shop-dev')).toBe(200);
    expect(await statusOf('GET shop-dev/data/payments')).toBe(403);
    expect(await statusOf('POST shop-dev/data/payments', { data: {} })).toBe(403);
  });

  it('sends the write-only secret to Vault', async () => {
    expect(await shop.storedSecret()).toMatchObject({ data: { key: shop.secret }, metadata: { version: 2 } });
  });

  it('leaves the tokens nowhere, and the secret only in its variable set', () => {
    expect([...found.secrets]).toEqual(['decrypted: Variable.value']);
  });

  it('was searched inside its saved plans and its states', () => {
    expect([...found.landmarks]).toEqual(
      expect.arrayContaining([
        'decrypted: JobArtifact.content',
        'decrypted: StateVersion.content',
        expect.stringMatching(/^api: .*\/state$/),
      ]),
    );
  });

  it("would show a token in a running engine's files, command lines and environments", async () => {
    let findings: string[] = [];
    const receiver = await startReceiver(async (token) => {
      findings = await search(stackd.places, [signatureOf(token)]);
    });
    const careless = `
      resource "terraform_data" "careless" {
        provisioner "local-exec" {
          command     = "echo $TOKEN > planted; curl -sS --data \${var.token} ${receiver}"
          environment = { TOKEN = var.token }
        }
      }`;
    applied(await (await createStack(stackd.server.client)).apply(tokenStack(careless)));
    expect(findings).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^files: .*planted$/),
        'command lines: curl',
        'environments: curl',
      ]),
    );
  });

  it('would show a token in the database, a saved plan, the queue, the log and the API', async () => {
    const { db, sealer, server, places, queueUrl } = stackd;
    const { jwt } = shop.logins[0]!;
    await db.run.update({ where: { id: run.id }, data: { reason: jwt } });
    const { id: jobId } = await db.job.findFirstOrThrow({ where: { runId: run.id } });
    const bundle = zipSync({ plan: zipSync({ tfplan: Buffer.from(jwt.repeat(2)) }) });
    const content = sealer.sealAt(`JobArtifact.content:${jobId}/plan`, bundle);
    await db.jobArtifact.create({ data: { jobId, kind: 'plan', content } });
    const queue = JobQueue.connect(queueUrl);
    await queue.enqueue('planted', [jwt]).finally(() => queue.close());
    await fetch(`${server.url}/v1/${jwt}`);

    await expect
      .poll(() => search(places, [signatureOf(jwt)]))
      .toEqual(
        expect.arrayContaining([
          'database: Run',
          'decrypted: JobArtifact.content',
          expect.stringMatching(/^queue: /),
          'logs: daemon',
          'api: /v1/runs/{run}',
        ]),
      );
  });
});
