import { fstatSync } from 'node:fs';
import { destination, type DestinationStream, type Logger, pino } from 'pino';
import { messageOf } from '#errors';
import type { WorkerSettings } from './settings.js';

const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;

export function createLogger({ logLevel, name }: WorkerSettings): Logger {
  return pino(
    {
      name: 'worker',
      level: logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Libraries attach requests and connection settings to their errors.
      serializers: { err: (error: unknown) => ({ message: messageOf(error) }) },
    },
    standardOutput(),
  ).child({ worker: name });
}

/** A log file on a full disk must not end the worker, which may hold the only copy of a state. */
function standardOutput(): DestinationStream {
  // An asynchronous stream is flushed at exit, which would never end on a full disk.
  const output = destination({ sync: fstatSync(1).isFile(), maxLength: MAX_UNWRITTEN_BYTES });
  // Only a write that fits in the buffer makes it try the file again.
  return output.on('error', () => {}).on('drop', () => output.write(''));
}
