import { createHash, randomBytes } from 'node:crypto';
import { CompactEncrypt, importJWK } from 'jose';
import { describe, expect, it } from 'vitest';
import { SEALING } from '#contracts';
import { loadDataKeys } from '../src/platform/sealing/data-keys.js';
import { Sealer } from '../src/platform/sealing/sealer.js';
import { RecoveryKey } from '../src/domains/identity/recovery-key.js';
import { useServers, type TestServer } from './support/server.js';
import { LOCK_WAITERS } from '../../../test/support/postgres.js';

const servers = useServers();
const newKey = () => randomBytes(32).toString('base64');
const fingerprint = (key: string) => createHash('sha256').update(key).digest('hex').slice(0, 12);
const rotate = (server: TestServer) => server.call('POST /v1/keys/encryption/rotate');
const reseal = async (server: TestServer) => (await server.call('POST /v1/keys/encryption/reseal')).body;

async function installWithSecret() {
  const server = await servers.start(await servers.newSettings());
  await server.call('POST /v1/variable-sets', { json: { name: 'set', id: 'varset-1' } });
  await server.call('PUT /v1/variable-sets/set/variables/env/KEY', { json: { value: 'hunter2' } });
  return server;
}

async function readSecret(server: TestServer, sealer = server.app.get(Sealer)) {
  const { value } = await server.db.variable.findFirstOrThrow();
  return sealer.openAt('Variable.value:varset-1/env/KEY', value).toString();
}

describe('rotating the encryption key', () => {
  it('waits for every server to have the new key, and then leaves nothing that the old keys open', async () => {
    const old = await installWithSecret();
    const [oldKey, key] = [old.settings.encryptionKey, newKey()];
    const thief = new Sealer(await loadDataKeys(old.db, oldKey));
    const both = { ...old.settings, encryptionKey: `${key},${oldKey}` };
    const [first, second] = await Promise.all([servers.start(both), servers.start(both)]);

    for (const server of [old, first]) {
      const { status, body } = await rotate(server);
      expect([status, body.detail]).toEqual([409, expect.stringContaining(`has ${fingerprint(oldKey)}`)]);
    }
    await old.close();
    expect((await rotate(first)).body).toMatchObject({ masterKey: fingerprint(key), dataKey: 2, remaining: 3 });
    expect(second.app.get(Sealer).activeKeyId).toBe(2);
    expect(await readSecret(first, thief)).toContain('hunter2');

    expect(await reseal(second)).toEqual({ resealed: 3, remaining: 0 });
    await expect(readSecret(first, thief)).rejects.toThrow('data key 2');
    expect(await readSecret(await servers.start({ ...both, encryptionKey: key }))).toContain('hunter2');
    await expect(servers.start(old.settings)).rejects.toThrow(
      `needs the key with the fingerprint ${fingerprint(key)}. This server was given ${fingerprint(oldKey)}.`,
    );
    expect(await first.db.auditEvent.findMany({ where: { action: 'encryption-key.rotated' } })).toMatchObject([
      { details: { masterKey: fingerprint(key), dataKey: 2 } },
    ]);
  });

  it('uses no data key while a silent server may lack it, and goes on once that server counts as gone', async () => {
    const server = await installWithSecret();
    const { id: _, ...own } = await server.db.keyHolder.findFirstOrThrow();
    await server.db.keyHolder.create({ data: { ...own, id: 'silent', seenAt: new Date('2999-01-01') } });
    const rotation = rotate(server);
    await expect.poll(() => server.db.keyHolder.count({ where: { opensUpTo: 2 } })).toBe(1);
    expect(server.app.get(Sealer).activeKeyId).toBe(1);
    await server.db.keyHolder.update({ where: { id: 'silent' }, data: { seenAt: new Date(0) } });
    expect((await rotation).body).toMatchObject({ dataKey: 2, servers: [{ name: own.name }] });
  });

  it('gives workers a new recovery key, and still opens what they sealed to the old one', async () => {
    const server = await installWithSecret();
    const twin = await servers.start(server.settings);
    const before = twin.app.get(RecoveryKey).publicJwk;
    const sealed = await new CompactEncrypt(Buffer.from('state'))
      .setProtectedHeader(SEALING)
      .encrypt(await importJWK({ ...before }, SEALING.alg));
    await rotate(server);
    await expect.poll(() => twin.app.get(RecoveryKey).publicJwk).not.toEqual(before);
    expect(await twin.app.get(RecoveryKey).unseal(sealed)).toBe('state');
  });

  it('passes over a damaged value, and counts it as remaining', async () => {
    const server = await installWithSecret();
    await server.db.$executeRaw`UPDATE "Variable" SET value = value || '\\x00'::bytea`;
    await rotate(server);
    expect(await reseal(server)).toEqual({ resealed: 2, remaining: 1 });
  });

  it('does not undo a write that comes between its reading and its writing', async () => {
    const server = await installWithSecret();
    await rotate(server);
    const value = server.app.get(Sealer).sealAt('Variable.value:varset-1/env/KEY', Buffer.from('newer'));
    const { resealing } = await server.db.$transaction(async (tx) => {
      await tx.variable.updateMany({ data: { value } });
      const started = reseal(server);
      await expect.poll(() => server.db.$queryRawUnsafe(LOCK_WAITERS)).toHaveLength(1);
      return { resealing: started };
    });
    expect(await resealing).toEqual({ resealed: 2, remaining: 0 });
    expect(await readSecret(server)).toBe('newer');
  });
});
