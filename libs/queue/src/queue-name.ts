import type { EngineRelease } from '#contracts';

interface Queue {
  pool: string;
  engine: EngineRelease;
  speculative?: boolean;
}

/** Queues for each pool and engine release, so that a worker only ever sees jobs that it can run. */
export function queueName({ pool, engine, speculative }: Queue): string {
  return [pool, engine.name, engine.version, ...(speculative ? ['speculative'] : [])].map(encodeURIComponent).join('/');
}

export function poolOfQueue(queue: string): string {
  return decodeURIComponent(queue.replace(/\/.*/, ''));
}
