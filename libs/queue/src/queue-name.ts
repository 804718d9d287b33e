import type { EngineRelease, WorkerOperation } from '#contracts';

interface Queue {
  pool: string;
  engine: EngineRelease;
  operation: WorkerOperation;
}

/** A queue for each pool, engine release and operation, so that a worker can run either all of its jobs or none. */
export function queueName({ pool, engine, operation }: Queue): string {
  const parts = [pool, engine.name, engine.version, ...(operation === 'plan' ? [] : [operation])];
  return parts.map(encodeURIComponent).join('/');
}

export function poolOfQueue(queue: string): string {
  return decodeURIComponent(queue.replace(/\/.*/, ''));
}
