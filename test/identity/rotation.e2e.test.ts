import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { decodeJwt, decodeProtectedHeader } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { startCluster, type Cluster, type ClusterServer } from '../support/cluster.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, settled } from '../support/stacks.js';
import { succeeded } from './support/examples.js';
import { startVaultShop, type VaultShop } from './support/vault-shop.js';

const newKey = randomBytes(32).toString('base64');
let cluster: Cluster;
/** The first is the issuer and serves the worker. Commands go to the second. */
let first: ClusterServer;
let second: ClusterServer;
let shop: VaultShop;
let keyFolder: string;

const giveKeys = (...keys: string[]) => writeStackFiles({ key: `${keys.join()}\n` }, keyFolder);
const keys = async (...args: string[]) => succeeded(await second.cli(['keys', ...args])).stdout;
const lastKeyId = () => decodeProtectedHeader(shop.logins.at(-1)!.jwt).kid;

/** Does something while the next engine's login is on its way to Vault. */
function duringNextLogin(action: () => Promise<unknown>) {
  return new Promise((resolve) => {
    shop.whileLoginWaits = async () => {
      shop.whileLoginWaits = async () => {};
      const done = action();
      resolve(done);
      await done;
    };
  });
}

beforeAll(async () => {
  cluster = await startCluster();
  keyFolder = await giveKeys(cluster.encryptionKey);
  const env = { STACKD_ENCRYPTION_KEY: undefined, STACKD_ENCRYPTION_KEY_FILE: path.join(keyFolder, 'key') };
  first = await cluster.startServer({ env });
  [second] = await Promise.all([cluster.startServer({ env }), cluster.startWorker()]);
  await second.client.createStack({ name: 'shop', project: 'retail', componentInSubject: true });
  const trust = ['vault', '--deployment', 'dev'];
  shop = await startVaultShop(second, [trust, [...trust, '--component', 'component.secrets', '--roles-only']]);
}, 240_000);
afterAll(() => Promise.all([shop?.stop(), cluster?.stop()]));

describe('two servers that Vault trusts as stackd trust printed', () => {
  it('keep a run going while the signing key is rotated', async () => {
    const rotated = duringNextLogin(() => keys('rotate', 'signing', '--after-seconds', '0'));
    applied(await settled(second.client, await shop.start({ autoApprove: true })));
    await rotated;

    const { signing } = await first.client.keys.list();
    expect(signing.map(({ status, id }) => [status, id])).toEqual([
      ['signing', lastKeyId()],
      ['retiring', decodeProtectedHeader(shop.logins[0]!.jwt).kid],
    ]);
    expect((await shop.logIn(shop.logins[0]!)).status).toBe(200);
  });

  it("grant a component's role to that component alone", async () => {
    const outcomes = new Set<string>();
    for (const { jwt } of shop.logins) {
      const { status } = await shop.logIn({ jwt, role: 'shop-dev-secrets-write' });
      outcomes.add(`${status} ${decodeJwt(jwt).sub}`);
    }
    const deployment = 'organization:default:project:retail:stack:shop:deployment:dev';
    expect([...outcomes]).toEqual([
      `400 ${deployment}:component:mount:operation:apply`,
      `200 ${deployment}:component:secrets:operation:apply`,
    ]);
  });

  it('keep a run going while the encryption key is rotated, and apply its plan without the old key', async () => {
    await giveKeys(newKey, cluster.encryptionKey);
    await Promise.all([first, second].map((server) => server.stop().then(server.restart)));
    expect(await keys('list')).toContain('A new encryption key is waiting');

    await shop.raiseVersion();
    const rotated = duringNextLogin(() => keys('rotate', 'encryption'));
    const run = await settled(second.client, await shop.start());
    expect(await rotated).toContain('can now be taken out');

    await giveKeys(newKey);
    await Promise.all([first, second].map((server) => server.stop().then(server.restart)));
    await keys('rotate', 'signing', '--revoke');
    applied(await approve(second.client, run));
    expect((await shop.storedSecret()).metadata.version).toBe(2);
    expect((await first.client.keys.list()).encryption).toMatchObject({ dataKey: 2, remaining: 0 });
  });

  it('have Vault refuse the tokens of revoked keys, and record every rotation', async () => {
    expect((await shop.logIn(shop.logins[0]!)).body.errors).toEqual([expect.stringContaining('signature')]);
    const events = await collect(first.client.access.audit({}));
    expect(events.filter(({ action }) => action.endsWith('key.rotated')).toReversed()).toMatchObject([
      { action: 'signing-key.rotated', details: { revoke: false } },
      { action: 'encryption-key.rotated' },
      { action: 'signing-key.rotated', details: { revoke: true, key: lastKeyId() } },
    ]);
  });

  it('do not start with the old encryption key, or with none', async () => {
    const { masterKey } = (await first.client.keys.list()).encryption;
    await Promise.all([
      expect(cluster.startServer()).rejects.toThrow(`needs the key with the fingerprint ${masterKey}`),
      expect(cluster.startServer({ env: { STACKD_ENCRYPTION_KEY: undefined } })).rejects.toThrow(
        'STACKD_ENCRYPTION_KEY',
      ),
    ]);
  });
});
