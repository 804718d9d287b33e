import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startValkey, type Valkey } from '../../../test/support/valkey.js';
import { withClient } from '../../cli/src/daemon/postgres/connection.js';
import { isTransientDatabaseError } from '../src/platform/database/errors.js';
import { Notifications } from '../src/platform/database/notifications.js';
import { startCrampedPostgres } from './support/cramped-postgres.js';
import { useServersWithOwnPostgres, type TestServer } from './support/server.js';
import { pack, upload, VALID } from './support/uploads.js';

let valkey: Valkey;
let server: TestServer;
afterAll(() => valkey.stop());
const servers = useServersWithOwnPostgres();

beforeAll(async () => {
  valkey = await startValkey();
  server = await servers.start(await servers.newSettings({ queueUrl: valkey.url }));
});

const readiness = async () => (await server.call('GET /readyz')).body;

describe('notifications', () => {
  it("reach a channel's listeners on other servers once the transaction commits", async () => {
    const twin = await servers.start(server.settings);
    const [sender, receiver] = [server.app.get(Notifications), twin.app.get(Notifications)];
    const heard: string[] = [];
    receiver.listen('a', () => Promise.reject(new Error('One listener fails')));
    receiver.listen('a', (payload) => heard.push(payload));
    receiver.listen('a', () => heard.push('after stopping'))();

    const rolledBack = server.db.$transaction(async (tx) => {
      await sender.notify(tx, 'a', 'rolled back');
      throw new Error('Roll back');
    });
    await expect(rolledBack).rejects.toThrow('Roll back');
    await sender.notify(server.db, 'b', 'another channel');
    await server.db.$transaction((tx) => sender.notify(tx, 'a', `it's "done"`));
    await expect.poll(() => heard).toEqual([`it's "done"`]);
  });
});

describe('an outage', () => {
  it('of PostgreSQL is answered as unavailable, and leaves nothing to restart', async () => {
    const notifications = server.app.get(Notifications);
    const [handler, onGap] = [vi.fn(), vi.fn()];
    notifications.listen('c', handler, onGap);
    await server.call('POST /v1/stacks', { json: { name: 'before' } });

    const inQuery = server.db.$executeRaw`SELECT pg_sleep(100)`.catch((error: unknown) => error);
    const betweenQueries = server.db.$transaction(async (tx) => {
      await tx.stack.count();
      await servers.postgres().kill();
      await tx.stack.count();
    });
    expect(await betweenQueries.catch((error: unknown) => error)).toSatisfy(isTransientDatabaseError);
    expect(await inQuery).toSatisfy(isTransientDatabaseError);
    await expect(server.db.$queryRaw`SELECT 1`).rejects.toSatisfy(isTransientDatabaseError);
    expect((await server.call('GET /v1/stacks')).body).toMatchObject({ status: 503, code: 'unavailable' });
    expect(await readiness()).toMatchObject({ status: 503, detail: 'No answer from the database.' });
    expect((await server.call('GET /healthz')).status).toBe(200);

    await servers.postgres().restart();
    await expect.poll(readiness).toEqual({ status: 'ok' });
    expect((await server.call('GET /v1/stacks/before')).status).toBe(200);
    await expect.poll(() => onGap.mock.calls.length).toBe(1);
    await notifications.notify(server.db, 'c', 'again');
    await expect.poll(() => handler.mock.calls).toEqual([['again']]);
  });

  it('of PostgreSQL leaves the signing keys published', async () => {
    const twin = await servers.start(server.settings);
    const published = async () => (await twin.call('GET /.well-known/jwks.json', { token: null })).body.keys;
    await server.call('POST /v1/keys/signing/rotate', { json: {} });
    await expect.poll(published).toHaveLength(2);
    const before = await published();
    await servers.postgres().kill();
    expect(await published()).toEqual(before);
    await servers.postgres().restart();
    await expect.poll(readiness).toEqual({ status: 'ok' });
  });

  it("of PostgreSQL's disk, which is full, shows in readiness and in answers until there is room", async () => {
    const postgres = await startCrampedPostgres();
    const cramped = await servers.start({ ...server.settings, databaseUrl: postgres.url });
    onTestFinished(() => cramped.close().finally(() => postgres.stop()));
    await cramped.call('POST /v1/stacks', { json: { name: 'shop' } });
    const archive = await pack({ ...VALID, noise: randomBytes(100_000) });

    postgres.disk.fill();
    const full = { status: 503, code: 'unavailable', detail: "The database's disk is full." };
    expect((await cramped.call('GET /readyz')).body).toMatchObject(full);
    expect((await upload(cramped, 'shop', archive)).body).toMatchObject(full);
    expect((await cramped.call('POST /v1/variable-sets', { json: { name: 'first' } })).body).toMatchObject(full);
    expect((await cramped.call('GET /v1/stacks/shop')).status).toBe(200);

    postgres.disk.free();
    expect((await cramped.call('GET /readyz')).status).toBe(200);
    expect((await upload(cramped, 'shop', archive)).status).toBe(201);
  });

  it('of writes, as on a demoted primary, shows in readiness and in answers until it is over', async () => {
    const setReadOnly = (value: string) =>
      withClient(servers.postgres().url, async (client) => {
        await client.query(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
        await client.query('SELECT pg_reload_conf()');
      });
    const create = async () => (await server.call('POST /v1/stacks', { json: { name: 'later' } })).body;
    const readOnly = { status: 503, detail: 'The database is read-only.' };
    await setReadOnly('on');
    await expect.poll(readiness).toMatchObject(readOnly);
    expect(await create()).toMatchObject(readOnly);
    await setReadOnly('off');
    await expect.poll(readiness).toEqual({ status: 'ok' });
    expect(await create()).toMatchObject({ name: 'later' });
  });

  it.each([
    ['out_of_memory', true],
    ['configuration_limit_exceeded', true],
    ['io_error', true],
    ['serialization_failure', true],
    ['lock_not_available', true],
    ['query_canceled', true],
    ['program_limit_exceeded', false],
    ['division_by_zero', false],
  ])('is what %s means: %s', async (condition, isOutage) => {
    const error = await server.db.$executeRawUnsafe(`DO $$ BEGIN RAISE ${condition}; END $$`).catch((e: unknown) => e);
    expect(isTransientDatabaseError(error)).toBe(isOutage);
  });

  it('of the queue shows in readiness until it is over', async () => {
    await valkey.kill();
    expect(await readiness()).toMatchObject({ status: 503, detail: 'No answer from the queue.' });
    await valkey.restart();
    await expect.poll(readiness).toEqual({ status: 'ok' });
  });
});
