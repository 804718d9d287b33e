import { ServerSettings, startServer } from '#server';
import { SERVER, DEFAULT_PORT } from './settings/catalogue.js';
import { readSettings } from './settings/read.js';
import type { Flags } from './settings/setting.js';
import { serveUntilStopped } from './stop-request.js';
import { explainPortInUse } from './system/ports.js';

export async function runServer(flags: Flags): Promise<void> {
  const settings = readSettings(ServerSettings, SERVER, { flags, defaults: { port: DEFAULT_PORT } });
  await serveUntilStopped(() => startServer(settings).catch(explainPortInUse));
}
