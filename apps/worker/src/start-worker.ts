import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import type { WorkerSettings } from './settings.js';
import { WorkerModule } from './worker.module.js';

/** Resolves once the worker is registered and takes jobs. `close` drains it. */
export async function startWorker(settings: WorkerSettings): Promise<{ close(): Promise<void> }> {
  const options = { logger: false, abortOnError: false } as const;
  const context = await NestFactory.createApplicationContext(WorkerModule.with(settings), options);
  let closing: Promise<void> | undefined;
  return { close: () => (closing ??= context.close()) };
}
