import { mkdir, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { hasCode } from '#errors';
import { SetupError } from '../setup-error.js';
import { createPrivateFile, readIfPresent } from '../system/files.js';
import { holdPort, isListening } from '../system/ports.js';
import { isRunning } from '../system/processes.js';

/*
 * Node has no flock. A lock file therefore names a port that its owner listens on, which the kernel frees however the
 * owner ends. Lock files are numbered and only the highest counts, so of two starts that find a stale one, one wins.
 */

interface LockOwner {
  pid: number;
  port: number;
}

/** Holds the lock for the rest of this process's life. */
export async function takeLock(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const { port, server } = await holdPort(0);
  server.unref();
  const owner: LockOwner = { pid: process.pid, port };
  for (;;) {
    const last = await lastNumber(directory);
    const holder = await holderOf(directory, last, port);
    if (holder !== undefined) {
      throw new SetupError(
        `Another stackd dev (process ${holder}) is using ${path.dirname(directory)}\n` +
          'Stop it, or give this one its own --data-dir and --port.',
      );
    }
    try {
      await createPrivateFile(path.join(directory, String(last + 1)), JSON.stringify(owner));
      return await rm(path.join(directory, String(last)), { force: true });
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
  }
}

/** The process id of the lock's owner, if it is alive. */
export async function lockHolder(directory: string): Promise<number | undefined> {
  return holderOf(directory, await lastNumber(directory));
}

async function lastNumber(directory: string): Promise<number> {
  return Math.max(0, ...(await readdir(directory)).map(Number).filter(Number.isInteger));
}

async function holderOf(directory: string, number: number, ownPort?: number): Promise<number | undefined> {
  const text = await readIfPresent(path.join(directory, String(number)));
  if (text === undefined) return undefined;
  const { pid, port } = JSON.parse(text) as LockOwner;
  return port !== ownPort && isRunning(pid) && (await isListening(port)) ? pid : undefined;
}
