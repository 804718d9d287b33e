import { LRUCache } from 'lru-cache';
import { type LoggerOptions, type Logger as Pino, pino } from 'pino';
import { isTransientDatabaseError } from './database/errors.js';
import { injectionToken } from './injection-token.js';
import type { Settings } from './settings.js';

export type Logger = Pino;
export const Logger = injectionToken<Logger>('Logger');

const REPEAT_AFTER_MS = 60_000;

export function createLogger(level: Settings['logLevel']): Logger {
  return pino({
    name: 'server',
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: (described: unknown) => described },
    hooks: throttleRepeatedErrors(),
  });
}

/**
 * An outage fails every request and every retry alike. So an error that is only a warning, or that an outage
 * of the database explains, is logged once a minute and without its stack.
 */
function throttleRepeatedErrors(): LoggerOptions['hooks'] {
  const told = new LRUCache<string, true>({ max: 1000, ttl: REPEAT_AFTER_MS });
  return {
    logMethod(args, write, level) {
      const [facts, message] = args as unknown[];
      if (typeof facts !== 'object' || !facts || !('err' in facts)) return write.apply(this, args);
      const err = describeError(facts.err);
      if (this.levels.labels[level] === 'warn' || isTransientDatabaseError(facts.err)) {
        const key = `${String(message)} ${err.message}`;
        if (told.has(key)) return;
        told.set(key, true);
        delete err.stack;
      }
      write.call(this, { ...facts, err }, String(message));
    },
  };
}

/** Libraries hang requests, rows and connection settings on their errors, so only these fields are logged. */
function describeError(error: unknown): { type?: string; code?: unknown; message: string; stack?: string } {
  if (!(error instanceof Error)) return { message: String(error) };
  return {
    type: error.name,
    code: 'code' in error ? error.code : undefined,
    message: error.message,
    stack: error.stack,
  };
}
