import type { Setting } from './setting.js';

export const DEFAULT_PORT = 7420;

/** What `server` and `dev` both take. */
export const SERVING: Setting[] = [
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
    help: 'for module addresses with no host (default: registry.terraform.io)',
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
