import { rm } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../setup-error.js';
import { readIfPresent } from '../system/files.js';
import { isRunning } from '../system/processes.js';
import { connectTo, urlOf } from './connection.js';

const TIMEOUT_MS = 60_000;

/**
 * Stops the PostgreSQL that a killed daemon left running. After a reboot the recorded process id may be reused, so only a
 * server that accepts this cluster's password is signalled.
 */
export async function stopOrphan(data: string, password: string): Promise<void> {
  const pidFile = path.join(data, 'postmaster.pid');
  const deadline = Date.now() + TIMEOUT_MS;
  for (let text = await readIfPresent(pidFile); text !== undefined; text = await readIfPresent(pidFile)) {
    const [pid = 0, , , port = 0] = text.split('\n').map(Number);
    const outcome = pid > 0 && isRunning(pid) ? await connectTo(urlOf({ port, password })) : 'absent';
    // The pid file of a copied data directory names the original's server.
    if (outcome === 'absent' || outcome === 'denied' || text.split('\n')[1] !== data) {
      await rm(pidFile, { force: true });
      return;
    }
    if (Date.now() > deadline) {
      throw new SetupError(`PostgreSQL from an earlier start (process ${pid}) does not stop. End it, and start again.`);
    }
    if (outcome === 'accepted') process.kill(pid, 'SIGINT');
    await sleep(50);
  }
}
