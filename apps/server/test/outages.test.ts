import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { startValkey, type Valkey } from '../../../test/support/valkey.js';
import { isDatabaseAway } from '../src/database/errors.js';
import { Notifications } from '../src/database/notifications.js';
import { useServers, type TestServer } from './support/server.js';

let valkey: Valkey;
let server: TestServer;
afterAll(() => valkey.stop());
const servers = useServers();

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
    expect(await betweenQueries.catch((error: unknown) => error)).toSatisfy(isDatabaseAway);
    expect(await inQuery).toSatisfy(isDatabaseAway);
    await expect(server.db.$queryRaw`SELECT 1`).rejects.toSatisfy(isDatabaseAway);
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

  it('of the queue shows in readiness until it is over', async () => {
    await valkey.kill();
    expect(await readiness()).toMatchObject({ status: 503, detail: 'No answer from the queue.' });
    await valkey.restart();
    await expect.poll(readiness).toEqual({ status: 'ok' });
  });
});
