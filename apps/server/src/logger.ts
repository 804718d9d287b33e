import { pino, type Logger as Pino } from 'pino';
import { injectionToken } from './injection-token.js';
import type { Settings } from './settings.js';

export type Logger = Pino;
export const Logger = injectionToken<Logger>('Logger');

export function createLogger(level: Settings['logLevel']): Logger {
  return pino({
    name: 'server',
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: describeError },
  });
}

/** Libraries hang requests, rows and connection settings on their errors, so only these fields are logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return {
    type: error.name,
    code: 'code' in error ? error.code : undefined,
    message: error.message,
    stack: error.stack,
  };
}
