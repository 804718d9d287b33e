import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '#engine';
import { settleSslMode } from '#postgres';
import { JobQueue } from '#queue';
import { PLATFORM } from '../dev/opentofu.js';
import { findEngines, NO_ENGINE, titleOf } from '../engines.js';
import { withClient } from '../postgres/connection.js';
import { SANDBOX_ADVICE, whySandboxUnavailable, NETWORK_ADVICE, whyIsolationUnavailable } from '../sandbox.js';
import { runCheck, type CheckResult, skipped } from './check.js';

interface DatabaseFacts {
  version: string;
  migrated: boolean;
  writable: boolean;
}

const DATABASE_FACTS = `SELECT current_setting('server_version') AS version,
  to_regclass('_prisma_migrations') IS NOT NULL AS migrated,
  NOT pg_is_in_recovery() AND coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS writable`;

export async function checkDatabase(url: string | undefined): Promise<CheckResult> {
  if (!url) return skipped('database', 'STACKD_DATABASE_URL is not set');
  const advice =
    'Start PostgreSQL, and check that STACKD_DATABASE_URL names the primary and the owner of the database.';
  return runCheck('database', advice, async () => {
    const settled = await settleSslMode(url, 5000);
    const [facts] = (await withClient(settled, (client) => client.query<DatabaseFacts>(DATABASE_FACTS))).rows;
    if (!facts?.writable) throw new Error('This user cannot create tables there');
    return `PostgreSQL ${facts.version}${facts.migrated ? '' : ', empty until a server starts'}`;
  });
}

export async function checkQueue(url: string | undefined): Promise<CheckResult> {
  if (!url) return skipped('queue', 'STACKD_QUEUE_URL is not set');
  return runCheck('queue', 'Start the store, and check the address and password in STACKD_QUEUE_URL.', async () => {
    const queue = JobQueue.connect(url);
    await queue.ping().finally(() => queue.close());
    return 'answers';
  });
}

/** Only a worker needs an engine, so elsewhere its absence is not a failure. */
export async function checkEngines(named: string[] | undefined, isWorker: boolean): Promise<CheckResult> {
  const result = await runCheck('engines', NO_ENGINE, async () => {
    const unusable: string[] = [];
    const engines = await findEngines(named, (reason) => unusable.push(reason));
    if (engines.length === 0) throw new Error(unusable.join(' ') || 'There is none on PATH');
    return engines.map(titleOf).join(', ');
  });
  return result.status === 'failed' && !named && !isWorker ? skipped('engines', result.detail) : result;
}

/** Only stacks with a policy need it, so its absence is a failure only if it was named. */
export async function checkOpa(named: string | undefined): Promise<CheckResult> {
  const program = findProgram(named ?? 'opa');
  if (!program && !named) return skipped('opa', 'There is none on PATH. Workers need it for stacks with a policy');
  return runCheck('opa', 'Put opa 1.0 or later on PATH, or name it with --opa (STACKD_OPA).', async () => {
    if (!program) throw new Error(`There is no program "${named}"`);
    const { stdout } = await promisify(execFile)(program, ['version'], { timeout: 10_000 });
    const version = /^Version: ([1-9]\S*)/m.exec(stdout)?.[1];
    if (!version) throw new Error(`${program} is not opa 1.0 or later`);
    return `OPA ${version}`;
  });
}

export async function checkMirror(mirror: string | undefined): Promise<CheckResult> {
  if (!mirror) return skipped('mirror', 'STACKD_PROVIDER_MIRROR is not set');
  const advice = 'Fill it with "terraform providers mirror", and give its top folder as --provider-mirror.';
  return runCheck('mirror', advice, async () => {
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

interface SandboxSettings {
  sandbox?: 'on' | 'off';
  sandboxPaths?: string[];
  engines?: string[];
}

/** Only a worker requires the sandbox, so elsewhere its absence is not a failure. */
export async function checkSandbox(
  { sandbox, sandboxPaths, engines }: SandboxSettings,
  isWorker: boolean,
): Promise<CheckResult> {
  if (sandbox === 'off') return skipped('sandbox', 'STACKD_SANDBOX is off');
  const result = await runCheck('sandbox', SANDBOX_ADVICE, async () => {
    // `checkEngines` reports an unusable engine.
    const found = await findEngines(engines, () => {}).catch(() => []);
    const paths = found.map(({ path }) => path);
    const reason = await whySandboxUnavailable(paths, sandboxPaths);
    if (reason !== undefined) throw new Error(reason);
    return 'bubblewrap works';
  });
  return result.status === 'failed' && !sandbox && !isWorker ? skipped('sandbox', result.detail) : result;
}

/** Only a worker requires isolation, so elsewhere its absence is not a failure. */
export async function checkNetwork(
  { sandboxNetwork }: { sandboxNetwork?: 'isolated' | 'host' },
  sandbox: CheckResult,
  isWorker: boolean,
): Promise<CheckResult> {
  if (sandboxNetwork === 'host') return skipped('network', 'STACKD_SANDBOX_NETWORK is host');
  if (sandbox.status !== 'ok' && !sandboxNetwork) return skipped('network', 'Isolation needs the sandbox');
  const result = await runCheck('network', NETWORK_ADVICE, async () => {
    const reason = sandbox.status === 'ok' ? await whyIsolationUnavailable() : 'Isolation needs the sandbox';
    if (reason !== undefined) throw new Error(reason);
    return 'Jobs get a network of their own';
  });
  return result.status === 'failed' && !sandboxNetwork && !isWorker ? skipped('network', result.detail) : result;
}
