import { createLocalJWKSet, decodeProtectedHeader, jwtVerify } from 'jose';
import { beforeEach, describe, expect, it } from 'vitest';
import { TokenGuard } from '../src/domains/identity/token-guard.js';
import { TokenIssuer } from '../src/domains/identity/token-issuer.js';
import { useServers, type TestServer } from './support/server.js';

const servers = useServers();
let server: TestServer;
let twin: TestServer;

beforeEach(async () => {
  server = await servers.start(await servers.newSettings());
  twin = await servers.start(server.settings);
  return () => Promise.all([server.close(), twin.close()]);
});

/** On the server that did not rotate. */
async function mint(seconds = 600) {
  const { token } = await twin.app.get(TokenIssuer).mint({
    audience: ['vault'],
    operation: 'plan',
    stack: { id: 'stack-1', name: 'shop', project: 'default' },
    deployment: 'prod',
    component: 'component.app',
    runId: 'run-1',
    planId: 'job-1',
    expiresAt: new Date(Date.now() + seconds * 1000),
  });
  return token.reveal();
}

const rotate = async (json: object) => (await server.call('POST /v1/keys/signing/rotate', { json })).body.signing;
const jwks = async () => (await twin.call('GET /.well-known/jwks.json', { token: null })).body;
const published = async () => (await jwks()).keys.map(({ kid }) => kid);
const verify = async (token: string) => jwtVerify(token, createLocalJWKSet(await jwks()));
const keyOf = (token: string) => decodeProtectedHeader(token).kid;
const letPass = (seconds: number) => server.db.$executeRaw`
  UPDATE "SigningKey" SET "signsFrom" = "signsFrom" - ${seconds} * interval '1s',
                          "tokensExpireAt" = "tokensExpireAt" - ${seconds} * interval '1s'`;

describe('rotating the signing key', () => {
  it('publishes the new key an hour before it signs, and the old one until its last token expires', async () => {
    const [next, first] = await rotate({});
    expect([next.status, first.status]).toEqual(['waiting', 'signing']);
    await expect.poll(published).toEqual([next.id, first.id]);

    await letPass(3500);
    const [longest, shorter] = [await mint(1000), await mint(200)];
    expect([keyOf(longest), keyOf(shorter)]).toEqual([first.id, first.id]);

    await letPass(900);
    const token = await mint();
    expect(keyOf(token)).toBe(next.id);
    await Promise.all([verify(longest), verify(token)]);
    expect(twin.app.get(TokenGuard).holdsToken(Buffer.from(token))).toBe(true);

    await letPass(101);
    await expect.poll(published).toEqual([next.id]);
  });

  it('replaces a key that is still waiting, and deletes those that are done', async () => {
    await rotate({ afterSeconds: 0 });
    const [waiting, signing] = await rotate({});
    const [replacement] = await rotate({});
    expect(replacement.id).not.toBe(waiting.id);
    await expect.poll(published).toEqual([replacement.id, signing.id]);
    expect(await server.db.signingKey.count()).toBe(2);
  });

  it('withdraws every other key at once after a leak, and records it', async () => {
    const leaked = await mint();
    await rotate({});
    const [only, ...others] = await rotate({ revoke: true });
    expect([only.status, others]).toEqual(['signing', []]);
    await expect.poll(published, { timeout: 2000 }).toEqual([only.id]);
    await expect(verify(leaked)).rejects.toThrow('no applicable key');
    expect((await verify(await mint())).protectedHeader.kid).toBe(only.id);
    expect(twin.app.get(TokenGuard).holdsToken(Buffer.from(leaked))).toBe(true);
    expect(await server.db.auditEvent.findMany({ where: { action: 'signing-key.rotated' } })).toContainEqual(
      expect.objectContaining({ details: { key: only.id, revoke: true } }),
    );
  });

  it('leaves every token valid when rotations and mints overlap', async () => {
    const rotations = Promise.all([1, 2, 3].map(() => rotate({ afterSeconds: 0 })));
    let rotating = true;
    void rotations.finally(() => (rotating = false));
    const tokens: string[] = [];
    const isRotating = () => rotating;
    while (isRotating()) tokens.push(...(await Promise.all([mint(), mint()])));
    expect((await rotations).map(([newest]) => newest.status)).toEqual(['signing', 'signing', 'signing']);
    await expect.poll(published).toEqual((await server.call('GET /v1/keys')).body.signing.map(({ id }) => id));
    await Promise.all([...new Map(tokens.map((token) => [keyOf(token), token])).values()].map(verify));
  });

  it('leaves the keys published while the database hangs', async () => {
    const before = await published();
    await server.db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE "SigningKey" IN ACCESS EXCLUSIVE MODE`;
      expect(await published()).toEqual(before);
    });
  }, 30_000);
});
