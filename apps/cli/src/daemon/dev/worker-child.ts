// The program of the worker that `stackd dev` forks.
import { once } from 'node:events';
import { messageWithCauses } from '../../message-with-causes.js';
import { serveUntilStopped } from '../stop-request.js';
import type { WorkerStartRequest, WorkerStartResult } from './worker-supervisor.js';

// Without its server the worker can store nothing. The next start recovers what it leaves, as after any crash.
process.on('disconnect', () => process.exit(1));
const [{ settings, environment }] = (await once(process, 'message')) as [WorkerStartRequest];
Object.assign(process.env, environment);

function report(message: WorkerStartResult): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

try {
  const { startWorker } = await import('#worker');
  await serveUntilStopped(async () => {
    const worker = await startWorker(settings);
    await report({ ready: true });
    return worker;
  });
  process.exit(0);
} catch (error) {
  await report({ failure: messageWithCauses(error) });
  process.exit(1);
}
