import { randomUUID } from 'node:crypto';
import { Worker } from 'bullmq';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { JobQueue, queueName } from '#queue';
import { startPostgres } from '../../../test/support/postgres.js';
import { startValkey } from '../../../test/support/valkey.js';
import { storeAt } from '../src/store.js';

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

describe.each([
  { backEnd: 'Valkey', start: startValkey },
  { backEnd: 'PostgreSQL', start: startPostgres },
])('on $backEnd', ({ start }) => {
  let store: Awaited<ReturnType<typeof start>>;
  let queue: JobQueue;
  let name: string;
  let seen: string[];
  let errors: unknown[];
  const record = async (jobId: string) => void seen.push(jobId);

  beforeAll(async () => void (store = await start()));
  afterAll(() => store.stop());
  beforeEach(() => {
    name = queueName({ pool: `größe-${randomUUID()}`, engine: { name: 'opentofu', version: '1.11.5' } });
    seen = [];
    errors = [];
    queue = JobQueue.connect(store.url, (error) => errors.push(error));
  });
  afterEach(() => queue.close());

  it('delivers lower priorities first, and a waiting id once', async () => {
    for (const [jobId, priority] of Object.entries({ d: 2 ** 30, b: 3, c: 3, a: 0 })) {
      await queue.enqueue(name, jobId, priority);
      await queue.enqueue(name, jobId, priority);
    }
    queue.consume([name], 1, record);
    await expect.poll(() => seen).toEqual(['a', 'b', 'c', 'd']);
    expect(errors).toEqual([]);
  });

  it('takes an id again while its first handler still runs', async () => {
    const { open, opened } = gate();
    queue.consume([name], 2, (jobId) => record(jobId).then(() => opened));
    await queue.enqueue(name, 'a', 1);
    await expect.poll(() => seen).toEqual(['a']);
    await queue.enqueue(name, 'a', 1);
    await expect.poll(() => seen).toEqual(['a', 'a']);
    open();
  });

  it('reports a handler that throws, and never retries it', async () => {
    const failure = new Error('no claim');
    queue.consume([name], 1, (jobId) => record(jobId).then(() => Promise.reject(failure)));
    await queue.enqueue(name, 'a', 1);
    await queue.enqueue(name, 'b', 2);
    await expect.poll(() => errors).toEqual([failure, failure]);
    expect(seen).toEqual(['a', 'b']);
  });

  it('shares one limit between queues, and leaves the rest to other consumers', async () => {
    const names = [name, `${name}-2`, `${name}-3`];
    const { open, opened } = gate();
    const taken: string[] = [];
    queue.consume(names, 2, async (jobId) => {
      taken.push(jobId);
      await opened;
    });
    await Promise.all(names.flatMap((each) => [1, 2].map((index) => queue.enqueue(each, `${each}-${index}`, 1))));
    await expect.poll(() => taken).toHaveLength(2);
    queue.consume(names, 1, record);
    await expect.poll(() => seen).toHaveLength(4);
    expect(new Set([...taken, ...seen]).size).toBe(6);
    open();
  });

  it('takes one more when a handler makes way, and still waits for that handler to drain', async () => {
    const { open, opened } = gate();
    const consumer = queue.consume([name], 1, async (jobId, releaseSlot) => {
      seen.push(jobId);
      if (jobId === 'b') return;
      releaseSlot();
      await opened;
      seen.push('a finished');
    });
    await queue.enqueue(name, 'a', 1);
    await queue.enqueue(name, 'b', 2);
    await expect.poll(() => seen).toEqual(['a', 'b']);
    const drained = consumer.drain().then(() => seen.push('drained'));
    setTimeout(open, 200);
    await drained;
    expect(seen).toEqual(['a', 'b', 'a finished', 'drained']);
  });

  it('drains by finishing what runs and taking nothing more', async () => {
    const { open, opened } = gate();
    const consumer = queue.consume([name], 2, async (jobId) => {
      seen.push(`${jobId} started`);
      await opened;
      seen.push(`${jobId} finished`);
    });
    await queue.enqueue(name, 'a', 1);
    await expect.poll(() => seen).toEqual(['a started']);
    const drained = consumer.drain().then(() => seen.push('drained'));
    await queue.enqueue(name, 'b', 1);
    open();
    await drained;
    queue.consume([name], 1, record);
    await expect.poll(() => seen).toEqual(['a started', 'a finished', 'drained', 'b']);
  });

  it('delivers a message whose taker died before removing it', async () => {
    await queue.enqueue(name, 'a', 1);
    const link = await storeAt(store.url)();
    const taker = new Worker(name, null, { connection: link.connection, lockDuration: 50 }, link.backend);
    expect((await taker.getNextJob('token')).id).toBe('a');
    await taker.close(true);
    link.close();

    queue.consume([name], 1, record);
    await expect.poll(() => seen).toEqual(['a']);
    await queue.enqueue(name, 'a', 1);
    await expect.poll(() => seen).toEqual(['a', 'a']);
  });

  it('refuses to enqueue while the store is away, and resumes when it is back', async () => {
    const { open, opened } = gate();
    queue.consume([name], 2, (jobId) => record(jobId).then(() => opened));
    await queue.enqueue(name, 'before', 1);
    await expect.poll(() => seen).toEqual(['before']);

    await store.kill();
    await expect(queue.enqueue(name, 'during', 1)).rejects.toThrow('ECONNREFUSED');
    await expect(queue.ping()).rejects.toThrow('ECONNREFUSED');
    await expect.poll(() => errors).toHaveLength(1);

    await store.restart();
    await queue.ping();
    await queue.enqueue(name, 'after', 1);
    await expect.poll(() => seen).toEqual(['before', 'after']);
    open();
  });

  it('enqueues at the first try after a restart that it did not notice', async () => {
    await queue.enqueue(`${name}-old`, 'a', 1);
    await store.restart();
    await expect(queue.enqueue(`${name}-old`, 'b', 1)).resolves.toBeUndefined();
  });

  it('starts and drains while the store is away', async () => {
    await store.kill();
    const drainedEarly = queue.consume([name], 1, () => record('by the drained consumer'));
    queue.consume([name], 1, record);
    await expect.poll(() => errors).toHaveLength(2);
    await drainedEarly.drain();
    await store.restart();
    await queue.enqueue(name, 'a', 1);
    await expect.poll(() => seen).toEqual(['a']);
  });
});

it('gives up on a store that is frozen', async () => {
  const valkey = await startValkey();
  const queue = JobQueue.connect(valkey.url);
  valkey.signal('SIGSTOP');
  await expect(queue.enqueue('jobs', 'a', 1)).rejects.toThrow('The queue did not answer.');
  await queue.close();
  await valkey.stop();
});

it('refuses a URL of another kind without repeating it', () => {
  expect(() => JobQueue.connect('amqp://user:secret@queue')).toThrow(/^The URL of the queue must start with[^@]*$/);
});
