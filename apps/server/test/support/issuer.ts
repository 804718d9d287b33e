import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';
import Provider from 'oidc-provider';

export const CLIENT_ID = 'stackd';

/** An OpenID provider on loopback, where anyone logs in by name and is in the group "platform". */
export async function startIssuer({ idTokenSeconds = 3600 } = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(url, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'current' }] },
    clients: [
      {
        client_id: CLIENT_ID,
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        redirect_uris: ['http://127.0.0.1/callback'],
        grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'],
      },
    ],
    features: { deviceFlow: { enabled: true } },
    claims: { openid: ['sub', 'groups'], email: [], profile: [] },
    ttl: { IdToken: idTokenSeconds },
    issueRefreshToken: () => true,
    findAccount: (_: unknown, sub: string) => ({
      accountId: sub,
      claims: () => ({ sub, groups: ['staff', 'platform'] }),
    }),
  });
  server.on('request', provider.callback());

  /** A JWT as a CI system would hand it to a job. */
  function sign(
    claims: JWTPayload,
    { key = privateKey as CryptoKey | Uint8Array, alg = 'RS256', kid = 'current' } = {},
  ) {
    const usual = { iss: url, aud: CLIENT_ID, sub: 'job', exp: Math.floor(Date.now() / 1000) + 300 };
    return new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg, kid }).sign(key);
  }
  return { url, sign, stop: () => server.close().closeAllConnections() };
}

/** Follows redirects and submits the provider's forms, as a person would, up to a page that has none. */
export async function browse(start: string, login: string) {
  const cookies = new Map<string, string>();
  for (let url = start, form: URLSearchParams | undefined; ;) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { method: form ? 'POST' : 'GET', body: form, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0]!, cookie.split(';')[0]!);
    const page = await response.text();
    const action = /<form[^>]* action="([^"]+)"/.exec(page)?.[1];
    const next = response.headers.get('location') ?? action;
    if (!next) return page;
    const hidden = [...page.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map(([, name, value]) => [
      name!,
      value!,
    ]);
    form = action ? new URLSearchParams([...hidden, ['login', login], ['password', 'any']]) : undefined;
    url = new URL(next, url).href;
  }
}
