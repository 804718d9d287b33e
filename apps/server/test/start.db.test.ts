import { randomBytes } from 'node:crypto';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { freePort } from '../../../test/support/process.js';
import { Sealer } from '../src/platform/sealing/sealer.js';
import { RecoveryKey } from '../src/domains/identity/recovery-key.js';
import { ServerSettings, startServer } from '../src/index.js';
import { ADMIN_TOKEN, useServers } from './support/server.js';
import { sealedColumn } from '../src/platform/sealing/sealed-column.js';
import { sharedPostgres } from '../../../test/support/postgres.js';

const COLUMN = sealedColumn('Job', 'spec').json();
const KEY = { id: 'job-1' };

const servers = useServers();
afterEach(() => vi.restoreAllMocks());

describe('the first start', () => {
  it('leaves several servers with the same keys and one admin token, shown once and stored hashed', async () => {
    const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    const settings = await servers.newSettings({
      adminToken: undefined,
      databaseUrl: await sharedPostgres.createDatabase(),
    });
    const all = await Promise.all([1, 2, 3].map(() => servers.start(settings)));
    all.push(await servers.start(settings));

    const shown = stderr.mock.calls.flatMap(([text]) => /stackd_\S+/.exec(String(text)) ?? []);
    expect(shown).toHaveLength(1);
    const first = all[0]!;
    expect(JSON.stringify(await first.db.apiToken.findMany())).not.toContain(shown[0]);

    const sealed = first.app.get(Sealer).seal(COLUMN, KEY, 'content');
    const jwks = (await first.call('GET /.well-known/jwks.json')).body;
    for (const server of all) {
      expect((await server.call('GET /v1/stacks', { token: shown[0] })).status).toBe(200);
      expect(server.app.get(Sealer).open(COLUMN, { ...KEY, spec: sealed })).toBe('content');
      expect((await server.call('GET /.well-known/jwks.json')).body).toEqual(jwks);
      expect(server.app.get(RecoveryKey).publicJwk).toEqual(first.app.get(RecoveryKey).publicJwk);
    }
  });
});

describe('a later start', () => {
  const installed = async () => servers.start(await servers.newSettings());

  it('replaces the admin token with the one in the settings', async () => {
    const server = await servers.start({ ...(await installed()).settings, adminToken: 'the-new-one' });
    expect((await server.call('GET /v1/stacks', { token: 'the-new-one' })).status).toBe(200);
    expect((await server.call('GET /v1/stacks', { token: ADMIN_TOKEN })).status).toBe(401);
  });

  it('says what is wrong with the key, the tokens or the port, and leaves no connection open', async () => {
    const { settings, url, db } = await installed();
    const named = new URL(settings.databaseUrl);
    named.searchParams.set('application_name', 'failing');
    const start = (changes: object) => startServer({ ...settings, databaseUrl: named.href, ...changes });
    await expect(start({ encryptionKey: randomBytes(32).toString('base64') })).rejects.toThrow('key does not open');
    await expect(start({ workerToken: ADMIN_TOKEN })).rejects.toThrow('are the same');
    await expect(start({ port: new URL(url).port })).rejects.toThrow('EADDRINUSE');
    await expect
      .poll(() => db.$queryRaw`SELECT pid FROM pg_stat_activity WHERE application_name = 'failing'`)
      .toEqual([]);
  });

  it('refuses a database from a newer release or from another build', async () => {
    const { settings, db } = await installed();
    await db.$executeRaw`UPDATE _prisma_migrations SET checksum = 'other'`;
    await expect(startServer(settings)).rejects.toThrow('another version of migration');
    await db.$executeRaw`UPDATE _prisma_migrations SET migration_name = '9999_future'`;
    await expect(startServer(settings)).rejects.toThrow('newer release of stackd: it has migration 9999_future');
  });

  it('names a database that is out of reach, without its password', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const settings = await servers.newSettings({ databaseUrl: `postgres://stackd:hunter2@${address}/stackd` });
    const { message } = await startServer(settings).catch((error) => error);
    expect(message).toContain(`Cannot connect to PostgreSQL at ${address}`);
    expect(message).not.toContain('hunter2');
  });
});

describe('the log', () => {
  it('is JSON, and has no token and no body, even of a request that fails', async () => {
    const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    const server = await servers.start(await servers.newSettings({ logLevel: 'debug' }));
    await server.call('POST /v1/variable-sets', { json: { name: 'set' } });
    await server.db.$executeRaw`ALTER TABLE "Variable" ADD CHECK (false)`;
    await server.call('PUT /v1/variable-sets/set/variables/env/KEY', { json: { value: 'hunter2' } });
    await server.close();

    const lines = stdout.mock.calls.map(([line]) => String(line));
    expect(lines.map((line) => JSON.parse(line))).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ level: 'info', method: 'POST', path: '/v1/variable-sets', status: 201 }),
        expect.objectContaining({ level: 'error', err: expect.objectContaining({ stack: expect.any(String) }) }),
      ]),
    );
    for (const secret of ['hunter2', ADMIN_TOKEN, server.settings.encryptionKey])
      expect(lines.join()).not.toContain(secret);
  });
});

describe('the settings', () => {
  it.each([
    ['encryptionKey', randomBytes(16).toString('base64')],
    ['databaseUrl', 'mysql://localhost/stackd'],
    ['publicUrl', 'https://stackd.example/?a'],
    ['organization', 'a:b'],
    ['workerToken', ''],
    ['leaseSeconds', '0'],
  ])('name a bad %s', (name, value) => {
    const url = 'postgres://localhost/stackd';
    const good = {
      databaseUrl: url,
      queueUrl: url,
      port: '0',
      workerToken: 'w',
      encryptionKey: `${'A'.repeat(43)}=\n`,
    };
    expect(ServerSettings.safeParse({ ...good, [name]: value }).error?.issues.map(({ path }) => path)).toEqual([
      [name],
    ]);
  });
});
