import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';

const LASTING = ['Interaction', 'Grant', 'Session', 'AccessToken', 'RefreshToken', 'IdToken'];
const LOGIN_PAGE = `<!doctype html><link rel="icon" href="data:,">
  <a href="?as=platform">As platform</a> <a href="?as=visitor">As visitor</a> <a href="?as=">Refuse</a>`;

async function listen() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/**
 * An OpenID provider for a browser. Its login page is its own, since the library's loads a font from the internet.
 * Like some public issuers, it hands out tokens from another origin.
 */
export async function startIssuer() {
  const [front, back] = await Promise.all([listen(), listen()]);
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(front.url, {
    jwks: { keys: [await exportJWK(privateKey)] },
    clients: [
      {
        client_id: 'stackd',
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        redirect_uris: ['http://127.0.0.1/sign-in'],
        grant_types: ['authorization_code', 'refresh_token'],
      },
    ],
    features: { devInteractions: { enabled: false } },
    ttl: Object.fromEntries(LASTING.map((kind) => [kind, 3600])),
    clientBasedCORS: () => true,
    issueRefreshToken: () => true,
    findAccount: (_: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub }) }),
  });
  const grantTypes: string[] = [];
  provider.on('grant.success', ({ oidc }) => grantTypes.push(oidc.params.grant_type));

  provider.use(async (context, next) => {
    if (!context.path.startsWith('/interaction/')) {
      await next();
      if (context.oidc?.route === 'discovery') context.body.token_endpoint = `${back.url}/token`;
    } else if (context.query.as === undefined) {
      context.body = LOGIN_PAGE;
    } else {
      context.redirect(await provider.interactionResult(context.req, context.res, await outcome(context.query.as)));
    }
  });
  async function outcome(accountId: string) {
    if (!accountId) return { error: 'access_denied', error_description: 'The login was refused' };
    const grant = new provider.Grant({ accountId, clientId: 'stackd' });
    grant.addOIDCScope('openid');
    return { login: { accountId }, consent: { grantId: await grant.save() } };
  }

  for (const { server } of [front, back]) server.on('request', provider.callback());
  return {
    url: front.url,
    /** Of the tokens that it has handed out. */
    grantTypes,
    stop: () => [front, back].forEach(({ server }) => server.close().closeAllConnections()),
  };
}
