import { decodeJwt } from 'jose/jwt/decode';
import { z } from 'zod';
import { CommandError } from '../failure.js';
import { StoredLogin } from './stored-logins.js';

const RENEW_AHEAD_MS = 60_000;

type TokenSource = string | (() => Promise<string>);

/** For a server when STACKD_TOKEN is not set: the stored login, or else the CI job's own JWT. */
export async function tokenSource(env: NodeJS.ProcessEnv, url: string): Promise<TokenSource> {
  const stored = new StoredLogin(env, url);
  const login = await stored.read();
  if (login) return login.refresh ? renewing(() => refreshed(stored)) : login.token;

  const { ACTIONS_ID_TOKEN_REQUEST_URL: endpoint, ACTIONS_ID_TOKEN_REQUEST_TOKEN: secret } = env;
  // The server is not asked for the audience, or it could have a JWT made that a cloud accepts.
  if (endpoint && secret) return renewing(() => fromGitHubActions(endpoint, secret, env['STACKD_AUDIENCE'] || url));
  throw new CommandError('STACKD_TOKEN is not set', `Set it, or run "stackd login" to sign in to ${url}.`);
}

/** An apply can outlast a JWT, which GitHub Actions makes good for five minutes. */
function renewing(obtain: () => Promise<string>): () => Promise<string> {
  let latest: Promise<string> | undefined;
  return () => (latest = latest?.then((token) => (isFresh(token) ? token : obtain())) ?? obtain());
}

function isFresh(jwt: string): boolean {
  return (decodeJwt(jwt).exp ?? 0) * 1000 > Date.now() + RENEW_AHEAD_MS;
}

/** Reads the file anew, since another command may have spent the refresh token. */
async function refreshed(stored: StoredLogin): Promise<string> {
  const login = await stored.read();
  if (!login) throw new CommandError('You have logged out', 'Run "stackd login".');
  if (!login.refresh || isFresh(login.token)) return login.token;
  const renewed = await (await import('./oidc.js')).renew(login.refresh);
  await stored.write(renewed);
  return renewed.token;
}

async function fromGitHubActions(endpoint: string, secret: string, audience: string): Promise<string> {
  const url = new URL(endpoint);
  url.searchParams.set('audience', audience);
  const response = await fetch(url, { headers: { authorization: `Bearer ${secret}` } });
  if (response.ok) return z.object({ value: z.string() }).parse(await response.json()).value;
  throw new CommandError(
    `GitHub Actions gave no JWT (status ${response.status})`,
    'The job needs "permissions: id-token: write".',
  );
}
