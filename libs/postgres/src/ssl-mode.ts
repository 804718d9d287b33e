import { existsSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { messageOf } from '#errors';
import { connect } from './connect.js';

/** What libpq tries for each mode, in order. */
const ATTEMPTS = new Map<string, [first: string, second?: string]>([
  ['disable', ['disable']],
  ['allow', ['disable', 'require']],
  ['prefer', ['require', 'disable']],
  ['require', ['require']],
  ['verify-ca', ['verify-ca']],
  ['verify-full', ['verify-full']],
]);

/**
 * Gives a URL that makes `pg` connect as libpq would with this one. By itself `pg` verifies the certificate in every
 * mode, and never tries a second way. Where the mode leaves a choice, this makes one connection to find out.
 */
export async function settleSslMode(url: string, connectionTimeoutMillis: number, env = process.env): Promise<string> {
  const { searchParams: given, hostname } = new URL(url);
  // `pg` has words of its own, and libpq uses no TLS on a Unix socket.
  if (given.get('sslmode') === 'no-verify' || (given.has('ssl') && !given.has('sslmode'))) return url;
  if (/^(\/|%2f)/i.test(given.get('host') ?? hostname)) return withParameters(url, { sslmode: 'disable' });

  const root = given.get('sslrootcert') || env.PGSSLROOTCERT || defaultRoot(env);
  const mode = given.get('sslmode') || env.PGSSLMODE || (root === 'system' ? 'verify-full' : 'prefer');
  const [first, second] = ATTEMPTS.get(mode) ?? [];
  if (!first) throw new Error(`The sslmode "${mode}" is none of ${[...ATTEMPTS.keys()].join(', ')}.`);
  const connectionString = urlFor(url, first, root);
  if (!second) return connectionString;
  try {
    await (await connect({ connectionString, connectionTimeoutMillis })).end();
    return connectionString;
  } catch (error) {
    if (wantsOtherWay((error as Error).cause, first)) return urlFor(url, second, root);
    throw error;
  }
}

function defaultRoot({ HOME }: NodeJS.ProcessEnv): string | undefined {
  const file = HOME && path.join(HOME, '.postgresql', 'root.crt');
  return file && existsSync(file) ? file : undefined;
}

function urlFor(url: string, mode: string, root: string | undefined): string {
  const file = mode === 'disable' || root === 'system' ? undefined : root;
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  const trustsPublic = mode !== 'disable' && !file && (mode === 'verify-ca' || root === 'system');
  const sslmode = trustsPublic ? 'verify-full' : mode;
  return withParameters(url, { uselibpqcompat: 'true', sslmode, sslrootcert: file ?? '' });
}

/** The last of a name wins. Appending leaves the rest as it was written. */
function withParameters(url: string, parameters: Record<string, string>): string {
  return `${url}${url.includes('?') ? '&' : '?'}${new URLSearchParams(parameters).toString()}`;
}

/** Narrower than libpq when leaving TLS: a wrong password or certificate is no reason to go on in the clear. */
function wantsOtherWay(error: unknown, tried: string): boolean {
  if (tried === 'disable') return error instanceof pg.DatabaseError;
  return /does not support SSL|pg_hba\.conf/.test(messageOf(error));
}
