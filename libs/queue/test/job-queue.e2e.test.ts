import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { JobQueue, queueName } from '#queue';
import { startPostgres } from '../../../test/support/postgres.js';
import { startValkey } from '../../../test/support/valkey.js';

describe.each([
  { backEnd: 'Valkey', start: startValkey },
  { backEnd: 'PostgreSQL', start: startPostgres },
])('on $backEnd', ({ start }) => {
  let store: Awaited<ReturnType<typeof start>>;
  let queue: JobQueue;
  let other: JobQueue;
  let name: string;

  async function next(from = queue) {
    for (;;) {
      const message = await from.take(name);
      if (message) return message;
    }
  }

  beforeAll(async () => void (store = await start()));
  afterAll(() => store.stop());
  beforeEach(() => {
    const engine = { name: 'opentofu', version: '1.11.5' } as const;
    name = queueName({ pool: `größe-${randomUUID()}`, engine, operation: 'apply' });
    [queue, other] = [JobQueue.connect(store.url), JobQueue.connect(store.url)];
  });
  afterEach(() => Promise.all([queue.close(), other.close()]));

  it('holds an id once, until it is removed', async () => {
    await queue.enqueue(name, ['a', 'b']);
    await queue.enqueue(name, ['b']);
    const message = await next();
    expect([message.id, await queue.size(name)]).toEqual(['a', 2]);
    await message.remove();
    expect(await queue.size(name)).toBe(1);
    await queue.enqueue(name, ['a']);
    expect([(await next()).id, (await next()).id]).toEqual(['b', 'a']);
  });

  it('wakes another taker with a message that is put back', async () => {
    await queue.enqueue(name, ['a']);
    const message = await next();
    expect(await other.take(name)).toBeUndefined();
    const waiting = other.take(name);
    await message.putBack();
    expect((await waiting)?.id).toBe('a');
  });

  it('delivers a message whose taker died before settling it', async () => {
    await queue.enqueue(name, ['a']);
    await next();
    await queue.close();
    expect((await next(other)).id).toBe('a');
  });

  it('refuses while the store is away, and resumes when it is back', async () => {
    await queue.take(name);
    const waiting = queue.take(name).catch((error) => error);
    await store.kill();
    expect(await waiting).toBeInstanceOf(Error);
    await expect(queue.take(name)).rejects.toThrow('ECONNREFUSED');
    await expect(queue.enqueue(name, ['during'])).rejects.toThrow('ECONNREFUSED');
    await expect(queue.ping()).rejects.toThrow('ECONNREFUSED');

    await store.restart();
    await queue.ping();
    await queue.enqueue(name, ['after']);
    expect((await next()).id).toBe('after');
  });

  it('works at the first try after a restart that it did not notice', async () => {
    await queue.enqueue(name, ['a']);
    await (await next()).remove();
    await store.restart();
    await queue.enqueue(name, ['b']);
    expect((await next()).id).toBe('b');
  });

  it('ends a wait when it is closed', async () => {
    await queue.take(name);
    const waiting = expect(queue.take(name)).rejects.toThrow('The queue is closed.');
    await queue.close();
    await waiting;
  });
});

it('counts only messages that it can deliver, whichever key is evicted', async () => {
  const valkey = await startValkey();
  const [queue, client] = [JobQueue.connect(valkey.url), new Redis(valkey.url)];
  onTestFinished(async () => {
    client.disconnect();
    await queue.close();
    await valkey.stop();
  });
  for (const key of ['a', 'wait', 'meta', 'marker', 'id']) {
    await queue.enqueue(key, ['a']);
    expect(await client.del(`{stackd}:${key}:${key}`), key).toBe(1);
    if ((await queue.size(key)) === 0) await queue.enqueue(key, ['again']);
    await (await queue.take(key))!.remove();
    expect(await queue.size(key), key).toBe(0);
  }
});

it('gives up on a store that is frozen', async () => {
  const valkey = await startValkey();
  const queue = JobQueue.connect(valkey.url);
  valkey.signal('SIGSTOP');
  await expect(queue.enqueue('jobs', ['a'])).rejects.toThrow('The queue did not answer.');
  await queue.close();
  await valkey.stop();
});

it('refuses a URL of another kind without repeating it', () => {
  expect(() => JobQueue.connect('amqp://user:secret@queue')).toThrow(/^The URL of the queue must start with[^@]*$/);
});
