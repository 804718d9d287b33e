import { readFileSync } from 'node:fs';
import path from 'node:path';
import { generateKey, reformatKey, revokeKey } from 'openpgp';
import { describe, expect, it } from 'vitest';
import { writeLockFile } from '#providers';
import {
  folderWith,
  needs,
  newKey,
  OPENTOFU,
  serveSignedRegistry,
  type Signing,
  TERRAFORM,
  widget,
} from './support.js';

const v1 = widget('1.0.0');
const userIDs = { name: 'Acme' };
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

async function lock(signing: Signing, engine: 'terraform' | 'opentofu' = 'terraform') {
  const { host } = await serveSignedRegistry([v1], signing);
  const directory = folderWith();
  const registryHosts = { [TERRAFORM]: host, [OPENTOFU]: host };
  const { warnings } = await writeLockFile({ directory, requirements: needs(), engine, registryHosts });
  expect(readFileSync(path.join(directory, '.terraform.lock.hcl'), 'utf8')).toContain(v1.zh);
  return warnings;
}

describe('a signature is accepted', () => {
  it('from any of the listed keys, also by a subkey', async () => {
    const { privateKey: key } = await generateKey({ userIDs, subkeys: [{ sign: true }], format: 'object' });
    expect(await lock({ key, listed: [await newKey(), key] })).toEqual([]);
  });

  it("if the registry's copy of the key has expired, even before the release", async () => {
    const { privateKey: key } = await generateKey({ userIDs, date: daysAgo(9), format: 'object' });
    const expiring = { privateKey: key, userIDs, date: daysAgo(9), keyExpirationTime: 60, format: 'object' } as const;
    const { publicKey: expired } = await reformatKey(expiring);
    await expect(expired.verifyPrimaryKey()).rejects.toThrow('expired');
    expect(await lock({ key, listed: [expired] })).toEqual([]);
  });
});

describe.each(['terraform', 'opentofu'] as const)('for %s, a provider is refused', (engine) => {
  it('that another key signed', async () => {
    await expect(lock({ listed: [await newKey()] }, engine)).rejects.toThrow('not made with a key that the registry');
  });

  it('whose key is revoked', async () => {
    const key = await newKey();
    const { publicKey } = await revokeKey({ key, format: 'object' });
    await expect(lock({ key, listed: [publicKey] }, engine)).rejects.toThrow('revoked');
  });

  it('whose checksums changed after they were signed', async () => {
    const served = (sums: string) => `${sums}${'0'.repeat(64)}  added.zip\n`;
    await expect(lock({ served }, engine)).rejects.toThrow('The signature of its checksums is not valid');
  });

  it('whose package is not the signed one', async () => {
    const signed = (sums: string) => sums.replace(v1.zh.slice(3), '0'.repeat(64));
    await expect(lock({ signed }, engine)).rejects.toThrow("The publisher's list does not have the checksum");
  });
});

it("a provider without a key passes only from OpenTofu's registry, with a warning", async () => {
  expect(await lock({ listed: [] }, 'opentofu')).toEqual([expect.stringContaining('no signature was checked')]);
  await expect(lock({ listed: [] })).rejects.toThrow('no signature or key');
});
