import type { Setting } from './setting.js';

const allowNetwork: Setting = {
  name: 'allow-network',
  within: 'network',
  key: 'allow',
  kind: 'list',
  help: 'ADDRESS[:PORT] to open although it is closed: an IP address, a CIDR range or localhost',
};
const denyNetwork: Setting = {
  name: 'deny-network',
  within: 'network',
  key: 'deny',
  kind: 'list',
  help: 'ADDRESS[:PORT] to close, besides this machine and the link-local and metadata addresses',
};

export const DEFAULT_PORT = 7420;

const SERVER_AND_DEV: Setting[] = [
  { name: 'port', kind: 'number', help: `the port to listen on; 0 for any (default: ${DEFAULT_PORT})` },
  { name: 'public-url', kind: 'url', help: 'the issuer of identity tokens (default: the URL it listens on)' },
  { name: 'organization', kind: 'name', help: 'the organization in identity tokens (default: default)' },
  { name: 'plan-time-limit-seconds', kind: 'number', help: 'for a plan job and its tokens (default: 900)' },
  { name: 'apply-time-limit-seconds', kind: 'number', help: 'for an apply job and its tokens (default: 3600)' },
  { name: 'lease-seconds', kind: 'number', help: 'how long a silent worker keeps its job (default: 30)' },
  { name: 'log-retention-days', kind: 'number', help: 'how long logs and unused uploads are kept (default: 90)' },
  {
    name: 'source-credentials-file',
    key: 'credentials',
    within: 'sources',
    kind: 'json-file',
    help: 'credentials for module registries and git, as JSON by host',
  },
  {
    name: 'default-registry',
    within: 'sources',
    kind: 'name',
    help: "for module addresses with no host (default: the engine's)",
  },
  { name: 'allow-local-git', within: 'sources', kind: 'switch', help: 'let git::file:// sources read this disk' },
  {
    name: 'source-time-limit-seconds',
    key: 'timeLimitSeconds',
    within: 'sources',
    kind: 'number',
    help: 'for fetching one module source (default: 300)',
  },
  {
    name: 'sign-in-file',
    key: 'signIn',
    kind: 'json-file',
    help: 'the OIDC issuers whose JWTs sign in, and their roles',
  },
  { name: 'requests-per-second', kind: 'number', help: 'the limit for each caller (default: 200)' },
  { name: 'stall-seconds', kind: 'number', help: 'how long a client may stall in mid-request (default: 60)' },
  { name: 'admin-token', kind: 'secret', help: 'the API token of the admin (default: generated once)' },
];

const engine: Setting = {
  name: 'engine',
  key: 'engines',
  kind: 'list',
  help: 'the path or name of terraform or tofu (default: those on PATH)',
};
const opa: Setting = {
  name: 'opa',
  kind: 'name',
  help: 'the path or name of the program that evaluates policies (default: opa)',
};
const providerMirror: Setting = {
  name: 'provider-mirror',
  kind: 'folder',
  help: 'a trusted mirror of providers',
};

const sandbox: Setting = {
  name: 'sandbox',
  kind: 'name',
  help: 'on or off: whether engines and providers run in bubblewrap (default: on; for dev, on where it works)',
};
const sandboxPath: Setting = {
  name: 'sandbox-path',
  key: 'sandboxPaths',
  kind: 'list',
  help: 'a file or folder that the sandbox shows to every job, read-only',
};
const sandboxNetwork: Setting = {
  name: 'sandbox-network',
  kind: 'name',
  help: 'isolated or host: whether each job has a network of its own (default: isolated; for dev, where it works)',
};

const WORKER_AND_DEV: Setting[] = [
  engine,
  opa,
  providerMirror,
  { name: 'lock-file', kind: 'file', help: 'a dependency lock file that vouches for providers in every stack' },
  {
    name: 'registry-credentials-file',
    key: 'registryCredentials',
    kind: 'json-file',
    help: 'credentials for provider registries, as JSON by host',
  },
  { name: 'provider-retention-days', kind: 'number', help: 'how long an unused provider is kept (default: 30)' },
  {
    name: 'concurrency',
    kind: 'number',
    help: 'a fixed number of jobs at a time (default: as many as processor time and memory allow)',
  },
  { name: 'scratch-megabytes', kind: 'number', help: 'what one job may keep on disk (default: 10240)' },
  sandbox,
  sandboxPath,
  sandboxNetwork,
  allowNetwork,
  denyNetwork,
  { name: 'gateway', kind: 'name', help: 'on or off: whether plans use the provider gateway (default: on)' },
  { name: 'pass-env', kind: 'list', help: 'an environment variable that engines may see' },
  { name: 'drain-seconds', kind: 'number', help: 'how long jobs may run on after SIGTERM (default: 300)' },
  { name: 'interrupt-grace-seconds', kind: 'number', help: 'from interrupting an engine to killing it (default: 300)' },
];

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
  ...SERVER_AND_DEV,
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
  ...WORKER_AND_DEV,
  logLevel('info'),
  workerToken,
];

export const DEV: Setting[] = [
  { name: 'data-dir', kind: 'path', help: 'for the database and keys (default: ~/.local/share/stackd)' },
  { name: 'postgres-bin', kind: 'folder', help: "PostgreSQL's programs (default: an installed PostgreSQL)" },
  ...WORKER_AND_DEV,
  ...SERVER_AND_DEV,
  logLevel('warn'),
];

export const DOCTOR: Setting[] = [
  { ...serverUrl, help: 'the server to check (default: STACKD_URL, or a local stackd dev)' },
  engine,
  opa,
  sandbox,
  sandboxPath,
  sandboxNetwork,
  // A missing folder is reported by its check, not refused as a setting.
  { ...providerMirror, kind: 'path' },
  databaseUrl,
  queueUrl,
  { ...workerToken, help: "with no database, it marks a worker's settings" },
  { name: 'token', kind: 'secret', help: 'an API token, to list the workers (default: STACKD_ADMIN_TOKEN)' },
  { name: 'admin-token', kind: 'secret', help: 'the API token of the admin' },
];
