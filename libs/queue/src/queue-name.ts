import type { EngineRelease } from '#contracts';

/** One queue for each pool and engine release, so that a worker only ever sees jobs that it can run. */
export function queueName({ pool, engine }: { pool: string; engine: EngineRelease }): string {
  return [pool, engine.name, engine.version].map(encodeURIComponent).join('/');
}

export function poolOfQueue(queue: string): string {
  return decodeURIComponent(queue.replace(/\/.*/, ''));
}
