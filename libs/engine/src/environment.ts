import { relative } from 'node:path';
import type { EngineLayout } from './layout.js';

export const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'AWS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'NODE_EXTRA_CA_CERTS',
];

const ALLOWED = [
  /^(PATH|LANG|LANGUAGE|LC_\w+|TZ)$/,
  /^(https?|all|no)_proxy$/i,
  new RegExp(`^(${CERTIFICATE_VARIABLES.join('|')})$`),
  // It only takes access away.
  /^AWS_EC2_METADATA_DISABLED$/,
];

/**
 * Engines and providers are short-lived Go programs, which spend up to half their time collecting garbage. This lets a
 * heap grow further between collections, but only while it is small.
 */
const GO_RUNTIME = { GOGC: '400', GOMEMLIMIT: '1GiB' };

export function inheritedEnvironment(passEnv: readonly string[]): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => passEnv.includes(name) || ALLOWED.some((pattern) => pattern.test(name)),
  );
  return Object.fromEntries(inherited) as Record<string, string>;
}

export function engineEnvironment(layout: EngineLayout, passEnv: readonly string[]): Record<string, string> {
  return {
    ...GO_RUNTIME,
    ...inheritedEnvironment(passEnv),
    HOME: layout.home,
    TMPDIR: layout.temporary,
    // Providers listen on a Unix socket, whose path must be far shorter than a job's directory can be.
    PLUGIN_UNIX_SOCKET_DIR: relative(layout.root, layout.temporary),
    TF_DATA_DIR: layout.data,
    TF_CLI_CONFIG_FILE: '/dev/null',
    TF_IN_AUTOMATION: '1',
    CHECKPOINT_DISABLE: '1',
  };
}
