import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { CompactEncrypt, createRemoteJWKSet, importJWK, jwtVerify } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { SEALING } from '#contracts';
import { RecoveryKey } from '../src/domains/identity/recovery-key.js';
import { TokenGuard } from '../src/domains/identity/token-guard.js';
import { TokenIssuer, type TokenRequest } from '../src/domains/identity/token-issuer.js';
import { useServers, type TestServer } from './support/server.js';

const servers = useServers();
const REQUEST: TokenRequest = {
  audience: ['vault'],
  operation: 'plan',
  stack: { id: 'stack-1', name: 'shop', project: 'retail' },
  deployment: 'prod',
  component: 'component.app["eu"]',
  runId: 'run-1',
  planId: 'job-1',
  expiresAt: new Date('2100-01-01T00:00:00Z'),
};
let server: TestServer;
let twin: TestServer;
let stranger: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings({ organization: 'acme' }));
  twin = await servers.start({ ...server.settings, publicUrl: 'https://stackd.example/oidc/' });
  stranger = await servers.start(await servers.newSettings());
});

const mint = (at: TestServer, changes = {}) => at.app.get(TokenIssuer).mint({ ...REQUEST, ...changes });
const base64 = (text: string) => Buffer.from(text).toString('base64');

describe('the issuer', () => {
  it('mints a token that verifies by discovery and has the claims of HCP Terraform', async () => {
    const { token, claims } = await mint(server);
    const discovery = (await server.call('GET /.well-known/openid-configuration', { token: null })).body;
    const { payload, protectedHeader } = await jwtVerify(
      token.reveal(),
      createRemoteJWKSet(new URL(discovery.jwks_uri)),
      {
        issuer: discovery.issuer,
      },
    );
    expect(protectedHeader).toEqual({ alg: 'RS256', typ: 'JWT', kid: expect.any(String) });
    expect(payload).toEqual(claims);
    expect(claims).toMatchObject({
      iss: server.url,
      sub: 'organization:acme:project:retail:stack:shop:deployment:prod:operation:plan',
      aud: 'vault',
      exp: 4_102_444_800,
      terraform_operation: 'plan',
      terraform_organization_name: 'acme',
      terraform_project_name: 'retail',
      terraform_stack_id: 'stack-1',
      terraform_stack_name: 'shop',
      terraform_stack_deployment_name: 'prod',
      terraform_component: 'component.app["eu"]',
      terraform_run_id: 'run-1',
      terraform_plan_id: 'job-1',
    });
    expect(Object.keys(claims).sort()).toEqual(discovery.claims_supported.sort());
  });

  it('dates a token in the past, also by a clock that is 20 seconds behind', async () => {
    const { iat, nbf } = (await mint(server)).claims;
    expect(Math.max(iat, nbf)).toBeLessThan(Date.now() / 1000 - 20);
  });

  it('writes several audiences as a list, and gives each token its own id', async () => {
    const [one, other] = await Promise.all([mint(server, { audience: ['a', 'b'] }), mint(server)]);
    expect(one.claims.aud).toEqual(['a', 'b']);
    expect(one.claims.jti).not.toBe(other.claims.jti);
  });

  it('is the public URL, without a trailing slash', async () => {
    expect((await twin.call('GET /.well-known/openid-configuration')).body).toMatchObject({
      issuer: 'https://stackd.example/oidc',
      jwks_uri: 'https://stackd.example/oidc/.well-known/jwks.json',
    });
    expect((await mint(twin)).claims.iss).toBe('https://stackd.example/oidc');
  });

  it('publishes no private part of a key', async () => {
    const { keys } = (await server.call('GET /.well-known/jwks.json')).body;
    expect(keys.map((key: object) => Object.keys(key).sort())).toEqual([['alg', 'e', 'kid', 'kty', 'n', 'use']]);
  });
});

describe('the token guard', () => {
  let guard: TokenGuard;
  let token: string;
  beforeAll(async () => {
    guard = twin.app.get(TokenGuard);
    token = (await mint(server)).token.reveal();
  });

  it("finds another server's token, but not another installation's", async () => {
    expect(guard.holdsToken(Buffer.from(`Bearer ${token}`))).toBe(true);
    const foreign = (await mint(stranger)).token.reveal();
    expect(guard.holdsToken(Buffer.from(foreign + base64(foreign)))).toBe(false);
    expect(guard.scrub(foreign)).toEqual({ text: foreign, scrubbed: false });
  });

  it('looks inside nested archives', () => {
    const bundle = (text: string) => zipSync({ 'plan.zip': zipSync({ 'a.gz': gzipSync(text.repeat(3)) }) });
    expect(guard.holdsToken(bundle(token))).toBe(true);
    expect(guard.holdsToken(bundle('nothing'))).toBe(false);
  });

  it('searches on past a member that only starts like an archive', () => {
    const members = { zip: Buffer.from('PK\x03\x04 no zip'), gzip: Buffer.from([0x1f, 0x8b, 8, 1]) };
    expect(guard.holdsToken(zipSync(members))).toBe(false);
    expect(guard.holdsToken(zipSync({ ...members, last: Buffer.from(token) }))).toBe(true);
  });

  it('refuses an archive that it cannot search to the end', () => {
    const deep = Array.from({ length: 9 }).reduce<Buffer>((inner) => gzipSync(inner), Buffer.from('x'));
    expect(() => guard.holdsToken(deep)).toThrow(expect.objectContaining({ code: 'too_large' }));

    const huge = Buffer.from(zipSync({ a: Buffer.alloc(2 ** 20) }, { level: 0 }));
    // The size that the zip's directory states for its member.
    huge.writeUInt32LE(2 ** 29 + 1, huge.indexOf('PK\x01\x02') + 24);
    expect(() => guard.holdsToken(huge)).toThrow(expect.objectContaining({ code: 'too_large' }));
  });

  it('scrubs tokens from JSON and keeps the rest', () => {
    const state = (secret: string) => JSON.stringify({ a: secret, b: `line\n${secret}\n"${secret}".` });
    expect(guard.scrub(state(token))).toEqual({ text: state('ephemeral-token-removed'), scrubbed: true });
  });

  it.each(['', 'a', 'ab', 'é=ÿ:'])('finds and scrubs a token in base64 after "%s"', (prefix) => {
    const state = (secret: string) => JSON.stringify({ data: `\n${base64(`${prefix}${secret} and ${secret}?>~`)}` });
    expect(guard.holdsToken(Buffer.from(state(token)))).toBe(true);
    expect(guard.scrub(state(token))).toEqual({ text: state('ephemeral-token-removed'), scrubbed: true });
  });
});

describe('the recovery key', () => {
  const sealFor = async (at: TestServer, text: string) =>
    new CompactEncrypt(Buffer.from(text))
      .setProtectedHeader(SEALING)
      .encrypt(await importJWK(at.app.get(RecoveryKey).publicJwk, SEALING.alg));

  it('opens on any server what a worker sealed to its public part', async () => {
    expect(server.app.get(RecoveryKey).publicJwk).not.toHaveProperty('d');
    expect(await twin.app.get(RecoveryKey).unseal(await sealFor(server, 'état'))).toBe('état');
  });

  it('refuses what is damaged or was sealed for another installation', async () => {
    for (const sealed of [await sealFor(stranger, 'state'), 'a.b.c.d.e', '']) {
      await expect(server.app.get(RecoveryKey).unseal(sealed)).rejects.toMatchObject({ code: 'invalid_request' });
    }
  });
});
