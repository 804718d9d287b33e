import { setFlagsFromString } from 'node:v8';
import type { INestApplication, Type } from '@nestjs/common';
import { settleSslMode } from '#postgres';
import { JobQueue } from '#queue';
import { AppModule, createApp } from './api/index.js';
import {
  CONNECT_TIMEOUT_MS,
  createLogger,
  Database,
  followDatabaseClock,
  listeningUrl,
  loadDataKeys,
  migrate,
  Notifications,
  type Platform,
  PlatformModule,
  Sealer,
  ServerSettings,
  type Settings,
} from './platform/index.js';

export interface RunningServer {
  url: string;
  close(): Promise<void>;
}

type Closer = () => Promise<void>;

export async function startServer(settings: ServerSettings): Promise<RunningServer> {
  // On a large machine, V8 would let garbage grow to three times the live heap before collecting it.
  setFlagsFromString('--heap-growing-percent=50');
  const { url, close } = await startApplication(AppModule, ServerSettings.parse(settings));
  return { url, close };
}

export async function startApplication(
  root: Type,
  settings: Settings,
): Promise<{ app: INestApplication; url: string; close: Closer }> {
  const closers: Closer[] = [];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeInReverse(closers));
  try {
    const platform = await openPlatform(settings, closers);
    const app = await createApp({ module: root, imports: [PlatformModule.of(platform)] }, platform);
    closers.push(() => app.close());
    await app.listen(settings.port, settings.host);
    const url = listeningUrl(app.getHttpServer());
    platform.logger.info({ url, issuer: settings.publicUrl ?? url }, 'Listening');
    return { app, url, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openPlatform(settings: Settings, closers: Closer[]): Promise<Platform> {
  const logger = createLogger(settings.logLevel);
  const databaseUrl = await settleSslMode(settings.databaseUrl, CONNECT_TIMEOUT_MS);
  for (const migration of await migrate(databaseUrl)) logger.info({ migration }, 'Applied a migration');

  const database = new Database(databaseUrl, logger);
  closers.push(() => database.$disconnect());
  await followDatabaseClock(database);
  const sealer = new Sealer(await loadDataKeys(database, settings.encryptionKey));
  const notifications = await Notifications.connect(databaseUrl, logger);
  closers.push(() => notifications.close());
  const queue = JobQueue.connect(settings.queueUrl);
  closers.push(() => queue.close());
  return { settings, logger, database, sealer, notifications, queue };
}

/** One that fails does not keep the others open. */
function closeInReverse(closers: Closer[]): Promise<void> {
  return closers.reduceRight((earlier, close) => earlier.finally(close), Promise.resolve());
}
