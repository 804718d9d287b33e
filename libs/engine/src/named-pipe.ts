import { execFile } from 'node:child_process';
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { promisify } from 'node:util';
import type { Ephemeral } from '#contracts';

const POLL_MS = 15;

export async function makeNamedPipe(path: string): Promise<void> {
  await promisify(execFile)('mkfifo', ['-m', '600', path]);
}

/** Opens a named pipe for writing, if some process has it open for reading. */
export function openIfRead(path: string): number | undefined {
  try {
    return openSync(path, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENXIO' || code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Gives `text` to the first reader of the pipe that is about to be made at `path`. */
export function offerThroughPipe(path: string, text: Ephemeral<string>): Disposable {
  let writer: Socket | undefined;

  // An engine that exits early never opens the pipe, so a blocking open would hang this worker.
  const poll = setInterval(() => {
    try {
      const fd = openIfRead(path);
      if (fd === undefined) return;
      clearInterval(poll);
      writer = new Socket({ fd, readable: false }).on('error', () => writer?.destroy());
      // A second reader then fails, instead of waiting for ever.
      rmSync(path, { force: true });
      writer.end(text.reveal(), () => writer?.destroy());
    } catch {
      // Out of descriptors, for example: the next poll tries again.
    }
  }, POLL_MS);

  return {
    [Symbol.dispose]: () => {
      clearInterval(poll);
      writer?.destroy();
      rmSync(path, { force: true });
    },
  };
}
