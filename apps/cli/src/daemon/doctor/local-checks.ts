import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { JobQueue } from '#queue';
import { PLATFORM } from '../dev/opentofu.js';
import { findEngines, NO_ENGINE, titleOf } from '../engines.js';
import { withClient } from '../postgres/connection.js';
import { examine, type Finding, skipped } from './finding.js';

interface DatabaseFacts {
  version: string;
  migrated: boolean;
  writable: boolean;
}

const DATABASE_FACTS = `SELECT current_setting('server_version') AS version,
  to_regclass('_prisma_migrations') IS NOT NULL AS migrated,
  NOT pg_is_in_recovery() AND coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS writable`;

export async function checkDatabase(url: string | undefined): Promise<Finding> {
  if (!url) return skipped('database', 'STACKD_DATABASE_URL is not set');
  const advice =
    'Start PostgreSQL, and check that STACKD_DATABASE_URL names the primary and the owner of the database.';
  return examine('database', advice, async () => {
    const [facts] = (await withClient(url, (client) => client.query<DatabaseFacts>(DATABASE_FACTS))).rows;
    if (!facts?.writable) throw new Error('This user cannot create tables there');
    return `PostgreSQL ${facts.version}${facts.migrated ? '' : ', empty until a server starts'}`;
  });
}

export async function checkQueue(url: string | undefined): Promise<Finding> {
  if (!url) return skipped('queue', 'STACKD_QUEUE_URL is not set');
  return examine('queue', 'Start the store, and check the address and password in STACKD_QUEUE_URL.', async () => {
    const queue = JobQueue.connect(url);
    await queue.ping().finally(() => queue.close());
    return 'answers';
  });
}

/** Only a worker needs an engine, so elsewhere its absence is no failure. */
export async function checkEngines(named: string[] | undefined, isWorker: boolean): Promise<Finding> {
  const finding = await examine('engines', NO_ENGINE, async () => {
    const unfit: string[] = [];
    const engines = await findEngines(named, (reason) => unfit.push(reason));
    if (engines.length === 0) throw new Error(unfit.join(' ') || 'There is none on PATH');
    return engines.map(titleOf).join(', ');
  });
  return finding.status === 'failed' && !named && !isWorker ? skipped('engines', finding.detail) : finding;
}

export async function checkMirror(mirror: string | undefined): Promise<Finding> {
  if (!mirror) return skipped('mirror', 'STACKD_PROVIDER_MIRROR is not set');
  const advice = 'Fill it with "terraform providers mirror", and give its top folder as --provider-mirror.';
  return examine('mirror', advice, async () => {
    const entries = await readdir(mirror, { recursive: true });
    const packages = entries.filter((entry) => {
      // HOST/NAMESPACE/TYPE holds a zip file for each version and platform, or the same as folders.
      const [, , , packed, unpacked, deeper] = entry.split(path.sep);
      return packed?.endsWith(`_${PLATFORM}.zip`) || (unpacked === PLATFORM && deeper === undefined);
    });
    if (packages.length === 0) throw new Error(`${mirror} holds no provider for ${PLATFORM}`);
    return `${packages.length} for ${PLATFORM}`;
  });
}
