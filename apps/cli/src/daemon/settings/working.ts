import { allowNetwork, denyNetwork } from './network.js';
import type { Setting } from './setting.js';

export const engine: Setting = {
  name: 'engine',
  key: 'engines',
  kind: 'list',
  help: 'the path or name of terraform or tofu (default: those on PATH)',
};
export const providerMirror: Setting = {
  name: 'provider-mirror',
  kind: 'folder',
  help: 'a trusted mirror of providers',
};

export const sandbox: Setting = {
  name: 'sandbox',
  kind: 'name',
  help: 'on or off: whether engines and providers run in bubblewrap (default: on; for dev, on where it works)',
};
export const sandboxPath: Setting = {
  name: 'sandbox-path',
  key: 'sandboxPaths',
  kind: 'list',
  help: 'a file or folder that the sandbox shows to every job, read-only',
};
export const sandboxNetwork: Setting = {
  name: 'sandbox-network',
  kind: 'name',
  help: 'isolated or host: whether each job has a network of its own (default: isolated; for dev, where it works)',
};

/** What `worker` and `dev` both take. */
export const WORKING: Setting[] = [
  engine,
  providerMirror,
  { name: 'lock-file', kind: 'file', help: 'a dependency lock file that vouches for providers in every stack' },
  { name: 'provider-retention-days', kind: 'number', help: 'how long an unused provider is kept (default: 30)' },
  { name: 'concurrency', kind: 'number', help: 'jobs at a time (default: one for each core)' },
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
