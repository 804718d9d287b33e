import * as oidc from 'openid-client';
import { isPrivateChannel, type SignInMethods } from '#contracts';
import { printable } from '#report';
import { messageWithCauses } from '../message-with-causes.js';
import { CommandError } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';
import { listenForRedirect } from './redirect.js';
import type { Login } from './stored-logins.js';

type Method = NonNullable<SignInMethods['login']>;
type Client = Pick<Method, 'issuer' | 'clientId'>;

export function loginInBrowser(terminal: Terminal, method: Method, port: number): Promise<Login> {
  return withIssuer(method, async (issuer) => {
    const checks = { pkceCodeVerifier: oidc.randomPKCECodeVerifier(), expectedState: oidc.randomState() };
    await using redirect = await listenForRedirect(port, checks.expectedState);
    const page = oidc.buildAuthorizationUrl(issuer, {
      redirect_uri: redirect.uri,
      scope: method.scopes.join(' '),
      state: checks.expectedState,
      code_challenge: await oidc.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: 'S256',
    });
    terminal.print(['Sign in at this address. With no browser here, use --device.', '', `  ${page.href}`, '']);
    if (terminal.canAsk) await (await import('open')).default(page.href);
    return oidc.authorizationCodeGrant(issuer, await redirect.arrival, checks);
  });
}

export function loginByDeviceCode(terminal: Terminal, method: Method): Promise<Login> {
  return withIssuer(method, async (issuer) => {
    const device = await oidc.initiateDeviceAuthorization(issuer, { scope: method.scopes.join(' ') });
    terminal.print([printable(`Open ${device.verification_uri} and enter the code ${device.user_code}`)]);
    return oidc.pollDeviceAuthorizationGrant(issuer, device);
  });
}

export function renew(refresh: NonNullable<Login['refresh']>): Promise<Login> {
  return withIssuer(refresh, async (issuer) => {
    const { id_token, refresh_token = refresh.token } = await oidc.refreshTokenGrant(issuer, refresh.token);
    return { id_token, refresh_token };
  });
}

async function withIssuer(
  { issuer, clientId }: Client,
  obtain: (issuer: oidc.Configuration) => Promise<{ id_token?: string; refresh_token?: string }>,
): Promise<Login> {
  try {
    const execute = issuer.startsWith('http:') && isPrivateChannel(issuer) ? [oidc.allowInsecureRequests] : [];
    const configuration = await oidc.discovery(new URL(issuer), clientId, undefined, oidc.None(), { execute });
    const { id_token: token, refresh_token: refreshToken } = await obtain(configuration);
    if (!token) throw new Error('It gave no ID token. The scopes must include "openid"');
    return { token, refresh: refreshToken === undefined ? undefined : { issuer, clientId, token: refreshToken } };
  } catch (error) {
    const isRefusal = error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError;
    const cause = isRefusal ? `It answered: ${error.error_description ?? error.error}` : messageWithCauses(error);
    throw new CommandError(`Could not sign in at ${issuer}`, `${cause}. Run "stackd login" to try again.`);
  }
}
