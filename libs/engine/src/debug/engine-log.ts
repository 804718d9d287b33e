import { closeSync, constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { LineSplitter } from '../lines.js';
import { makeNamedPipe } from '../named-pipe.js';
import type { ProcessContext } from '../process-context.js';
import type { DebugLog } from './debug-log.js';

/** Without a sandbox, a process that outlives the engine can hold the pipe open for ever. */
const END_WAIT_MS = 2000;

export const PROVIDER_LOG_VARIABLES = { TF_LOG: 'DEBUG', TF_LOG_PROVIDER: 'DEBUG', TF_LOG_SDK: 'DEBUG' };

/**
 * Reads the log of one engine command from a named pipe. A file would write ephemeral values down, and standard error
 * is shown to every reader.
 */
export async function readEngineLog(
  { layout, inside }: ProcessContext,
  log: DebugLog,
): Promise<AsyncDisposable & { variables: Record<string, string> }> {
  const path = layout.logPipe;
  rmSync(path, { force: true });
  await makeNamedPipe(path);
  const flags = constants.O_NONBLOCK | constants.O_NOFOLLOW;
  const fd = openSync(path, constants.O_RDONLY | flags);
  // The pipe would otherwise end when its first writer closes it.
  const keeper = openSync(path, constants.O_WRONLY | flags);
  const lines = new LineSplitter((line) => log.add(line));
  const reader = new Socket({ fd, writable: false }).on('data', (chunk: Buffer) => lines.write(chunk));
  const ended = new Promise((resolve) => reader.on('close', resolve).on('error', resolve));
  return {
    // The engines write JSON only at their most detailed level.
    variables: { ...PROVIDER_LOG_VARIABLES, TF_LOG: 'JSON', TF_LOG_PATH: inside.logPipe },
    async [Symbol.asyncDispose](): Promise<void> {
      closeSync(keeper);
      await Promise.race([ended, setTimeout(END_WAIT_MS, undefined, { ref: false })]);
      reader.destroy();
      lines.end();
      rmSync(path, { force: true });
    },
  };
}
