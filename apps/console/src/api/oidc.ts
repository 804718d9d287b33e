import * as oidc from 'openid-client';
import { z } from 'zod';
import { ConnectionError, isPrivateChannel, ProblemError, type SignInMethods } from '#contracts';
import type { Login } from './login.js';

const KEY = 'stackd.login-attempt';
const RENEW_AHEAD_MS = 60_000;

type Method = NonNullable<SignInMethods['login']>;
type Client = Pick<Method, 'issuer' | 'clientId'>;
type Tokens = oidc.TokenEndpointResponse & oidc.TokenEndpointResponseHelpers;

/** Kept across the redirect to the issuer. */
const Attempt = z.object({
  issuer: z.string(),
  clientId: z.string(),
  pkceCodeVerifier: z.string(),
  expectedState: z.string(),
  returnTo: z.string(),
  remember: z.boolean(),
});
type Attempt = z.infer<typeof Attempt>;

/** Redirects to the issuer, which sends the browser back to /sign-in. */
export async function startLogin({ issuer, clientId, scopes }: Method, remember: boolean): Promise<void> {
  if (!isSecureContext) throw new Error('A browser can log in only on a page that came over HTTPS.');
  const checks = { pkceCodeVerifier: oidc.randomPKCECodeVerifier(), expectedState: oidc.randomState() };
  const challenge = await oidc.calculatePKCECodeChallenge(checks.pkceCodeVerifier);
  const page = await withIssuer({ issuer, clientId }, async (configuration) =>
    oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: `${location.origin}/sign-in`,
      scope: scopes.join(' '),
      state: checks.expectedState,
      code_challenge: challenge,
      code_challenge_method: 'S256',
    }),
  );
  const attempt: Attempt = { issuer, clientId, ...checks, returnTo: location.pathname + location.search, remember };
  sessionStorage.setItem(KEY, JSON.stringify(attempt));
  location.assign(page);
}

/** Undefined if this tab started no login. */
export function takeAttempt(): Attempt | undefined {
  const stored = sessionStorage.getItem(KEY);
  sessionStorage.removeItem(KEY);
  return Attempt.safeParse(JSON.parse(stored ?? 'null')).data;
}

export function finishLogin(attempt: Attempt, answer: URL): Promise<Login> {
  const { pkceCodeVerifier, expectedState } = attempt;
  return withIssuer(attempt, async (configuration) =>
    loginOf(attempt, await oidc.authorizationCodeGrant(configuration, answer, { pkceCodeVerifier, expectedState })),
  );
}

export function renew(refresh: NonNullable<Login['refresh']>): Promise<Login> {
  return withIssuer(refresh, async (configuration) =>
    loginOf(refresh, await oidc.refreshTokenGrant(configuration, refresh.token), refresh.token),
  );
}

function loginOf({ issuer, clientId }: Client, tokens: Tokens, earlierRefreshToken?: string): Login {
  const claims = tokens.claims();
  if (!tokens.id_token || !claims) throw new Error('It gave no ID token. The scopes must include "openid"');
  const token = tokens.refresh_token ?? earlierRefreshToken;
  const before = renewalTime((claims.exp - claims.iat) * 1000);
  return { token: tokens.id_token, refresh: token === undefined ? undefined : { issuer, clientId, token, before } };
}

/** A minute early, but not in the first half of its life. */
function renewalTime(lifetimeMs: number): number {
  return Date.now() + Math.max(lifetimeMs / 2, lifetimeMs - RENEW_AHEAD_MS);
}

async function withIssuer<Result>(
  { issuer, clientId }: Client,
  ask: (configuration: oidc.Configuration) => Promise<Result>,
): Promise<Result> {
  try {
    const execute = issuer.startsWith('http:') && isPrivateChannel(issuer) ? [oidc.allowInsecureRequests] : [];
    return await ask(await oidc.discovery(new URL(issuer), clientId, undefined, oidc.None(), { execute }));
  } catch (error) {
    // This is how `fetch` fails, whether the issuer is unreachable or CORS blocks its answer.
    if (error instanceof TypeError)
      throw new ConnectionError(`No answer from ${issuer}. It must be up, and allow requests from ${location.origin}.`);
    const isRefusal = error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError;
    const cause = isRefusal ? `It answered: ${error.error_description ?? error.error}` : (error as Error).message;
    throw new ProblemError('unauthenticated', `Could not sign in at ${issuer}. ${cause}.`);
  }
}
