import { z } from 'zod';
import { ServerSettings } from '#server';
import { WorkerSettings } from '#worker';
import { DEV, DEFAULT_PORT } from '../settings/catalogue.js';
import { readSettings } from '../settings/read.js';
import type { Flags } from '../settings/setting.js';
import { defaultDataDirectory } from './layout.js';

const DevSettings = z.object({
  ...WorkerSettings.omit({ serverUrl: true, workerToken: true, workDir: true }).partial({
    engines: true,
  }).shape,
  ...ServerSettings.omit({ databaseUrl: true, queueUrl: true, encryptionKey: true, workerToken: true }).shape,
  sandbox: WorkerSettings.shape.sandbox.unwrap().optional(),
  postgresBin: z.string().optional(),
});
export type DevSettings = z.infer<typeof DevSettings>;

export function readDevSettings(flags: Flags): DevSettings {
  const defaults = { port: DEFAULT_PORT, dataDir: defaultDataDirectory(), logLevel: 'warn' };
  return readSettings(DevSettings, DEV, { flags, defaults });
}
