import { type Logger, pino } from 'pino';
import type { WorkerSettings } from './settings.js';

export function createLogger({ logLevel, name }: WorkerSettings): Logger {
  return pino({
    name: 'worker',
    level: logLevel,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    // Libraries hang requests and connection settings on their errors.
    serializers: { err: (error: unknown) => ({ message: messageOf(error) }) },
  }).child({ worker: name });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
