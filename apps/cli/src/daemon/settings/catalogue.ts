import { allowNetwork, denyNetwork } from './network.js';
import { SERVING } from './serving.js';
import type { Setting } from './setting.js';
import { WORKING, engine, providerMirror, sandbox, sandboxNetwork, sandboxPath } from './working.js';

export const DEFAULT_WORKER_DATA = '/var/lib/stackd';
/** Any user may make it, and it outlasts a reboot, after which a worker looks there for states. */
export const COMMON_WORK_DIR = '/var/tmp/stackd';

const logLevel = (usual: string): Setting => ({
  name: 'log-level',
  kind: 'name',
  help: `debug, info, warn, error or silent (default: ${usual})`,
});
const databaseUrl: Setting = { name: 'database-url', kind: 'secret', help: 'the postgres:// URL of the database' };
const queueUrl: Setting = { name: 'queue-url', kind: 'secret', help: 'a redis://, rediss:// or postgres:// URL' };
const workerToken: Setting = { name: 'worker-token', kind: 'secret', help: 'the token that workers sign in with' };
const serverUrl: Setting = { name: 'server-url', kind: 'url', help: 'where a server listens' };

export const SERVER: Setting[] = [
  { name: 'host', kind: 'name', help: 'the address to listen on (default: 127.0.0.1)' },
  ...SERVING,
  allowNetwork,
  denyNetwork,
  logLevel('info'),
  databaseUrl,
  queueUrl,
  {
    name: 'encryption-key',
    kind: 'secret',
    help: 'the master key, as from: openssl rand -base64 32; during a rotation several, newest first, with commas',
  },
  workerToken,
];

export const WORKER: Setting[] = [
  serverUrl,
  { name: 'pool', kind: 'name', help: 'the pool whose jobs it takes (default: default)' },
  { name: 'worker-name', key: 'name', kind: 'name', help: "its name in lists (default: the host's name)" },
  { name: 'data-dir', kind: 'path', help: `for providers and undelivered states (default: ${DEFAULT_WORKER_DATA})` },
  {
    name: 'work-dir',
    kind: 'path',
    help: `for jobs (default: jobs in --data-dir; without the sandbox, ${COMMON_WORK_DIR})`,
  },
  ...WORKING,
  logLevel('info'),
  queueUrl,
  workerToken,
];

export const DEV: Setting[] = [
  { name: 'data-dir', kind: 'path', help: 'for the database and keys (default: ~/.local/share/stackd)' },
  { name: 'postgres-bin', kind: 'folder', help: "PostgreSQL's programs (default: an installed PostgreSQL)" },
  ...WORKING,
  ...SERVING,
  logLevel('warn'),
];

export const DOCTOR: Setting[] = [
  { ...serverUrl, help: 'the server to check (default: STACKD_URL, or a local stackd dev)' },
  engine,
  sandbox,
  sandboxPath,
  sandboxNetwork,
  // A missing folder is a finding here, not a reason to refuse.
  { ...providerMirror, kind: 'path' },
  databaseUrl,
  queueUrl,
  { name: 'token', kind: 'secret', help: 'an API token, to list the workers (default: STACKD_ADMIN_TOKEN)' },
  { name: 'admin-token', kind: 'secret', help: 'the API token of the admin' },
];
