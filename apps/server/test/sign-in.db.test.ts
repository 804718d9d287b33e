import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { decodeJwt, generateKeyPair, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { packUpload } from '#sources';
import { scriptedApi } from '../../../test/support/scripted-api.js';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { folderWith, launch } from '../../cli/test/support/command-line.js';
import { SignInSettings } from '../src/platform/sign-in-settings.js';
import { TokenIssuer } from '../src/domains/identity/token-issuer.js';
import { browse, CLIENT_ID, startIssuer } from './support/issuer.js';
import { ADMIN_TOKEN, useServers, type TestServer } from './support/server.js';

const MAIN = { repository: 'acme/shop', ref: 'refs/heads/main' };
const RULES = [
  { claims: { repository: 'acme/*' }, role: 'plan', stacks: ['shop'] },
  { claims: { ...MAIN, ref: ['refs/heads/main', 'refs/tags/v1.*'] }, role: 'approve', stacks: ['shop'] },
  { claims: { groups: 'platform' }, role: 'admin', readSecrets: true },
  { claims: { groups: 'testers' }, role: 'approve', stacks: ['shop'], deployments: ['dev'] },
] as any[];

const servers = useServers();
let issuer: Awaited<ReturnType<typeof startIssuer>>;
let away: typeof issuer;
let server: TestServer;

beforeAll(async () => {
  // So short that the command renews it whenever it is used.
  [issuer, away] = await Promise.all([startIssuer({ idTokenSeconds: 59 }), startIssuer()]);
  const issuers = [
    { name: 'corp', issuer: issuer.url, audience: CLIENT_ID, login: {}, rules: RULES },
    { name: 'away', issuer: `${away.url}/gone`, audience: CLIENT_ID, rules: RULES },
  ];
  server = await servers.start(await servers.newSettings({ signIn: { issuers } }));
});
afterAll(() => [issuer, away].forEach((each) => each.stop()));

const me = async (token: string | Promise<string>) => (await server.call('GET /v1/me', { token: await token })).body;

describe('a JWT', () => {
  it.each([
    [{ ...MAIN, ref: 'refs/pull/7/merge' }, ['plan']],
    [MAIN, ['plan', 'approve']],
    [{ ...MAIN, ref: 'refs/tags/v1.2' }, ['plan', 'approve']],
    [{ ...MAIN, ref: 'refs/tags/v1x2' }, ['plan']],
    [{ ...MAIN, ref: 'refs/heads/main-copy' }, ['plan']],
    [{ groups: ['staff', 'platform'] }, ['admin']],
  ])('with %j has the roles %j', async (claims, roles) => {
    const { actor, grants } = await me(issuer.sign(claims));
    expect([actor, grants.map(({ role }: any) => role)]).toEqual(['corp:job', roles]);
  });

  it('gets a role for one deployment from a rule', async () => {
    const token = await issuer.sign({ groups: 'testers' });
    const lock = async (name: string) =>
      (await server.call(`DELETE /v1/stacks/shop/deployments/${name}/lock`, { token })).body.code;
    expect([await lock('dev'), await lock('prod')]).toEqual(['not_found', 'forbidden']);
  });

  it.each([{ repository: 'not-acme/shop' }, { groups: [['platform']] }, {}])('with %j has no role', async (claims) => {
    expect(await me(issuer.sign(claims))).toMatchObject({
      code: 'forbidden',
      detail: expect.stringContaining('corp:job'),
    });
  });

  const otherKey = async () => (await generateKeyPair('RS256')).privateKey;
  it.each<[string, () => Promise<string>, string]>([
    ['alg: none', async () => new UnsecuredJWT(decodeJwt(await issuer.sign(MAIN))).encode(), '"alg"'],
    ['a shared-secret algorithm', () => issuer.sign(MAIN, { alg: 'HS256', key: new Uint8Array(32) }), '"alg"'],
    ['a wrong audience', () => issuer.sign({ ...MAIN, aud: 'sts.amazonaws.com' }), 'audience must be "stackd"'],
    ['a wrong issuer', () => issuer.sign({ ...MAIN, iss: away.url }), 'issuer is not in'],
    ['an unknown key', async () => issuer.sign(MAIN, { key: await otherKey(), kid: 'new' }), 'no applicable key'],
    ["another key under the issuer's key id", async () => issuer.sign(MAIN, { key: await otherKey() }), 'signature'],
    ['an expiry in the past', () => issuer.sign({ ...MAIN, exp: 1 }), 'expired'],
    ['no expiry', () => issuer.sign({ ...MAIN, exp: undefined }), '"exp"'],
    ['no subject', () => issuer.sign({ ...MAIN, sub: undefined }), '"sub"'],
    ['nothing but dots', async () => 'a.b.c', 'malformed'],
  ])('is refused with %s', async (_, token, reason) => {
    expect(await me(token())).toMatchObject({ status: 401, detail: expect.stringContaining(reason) });
  });

  it('whose issuer cannot be read is not blamed', async () => {
    expect((await me(away.sign({ ...MAIN, iss: `${away.url}/gone` }))).code).toBe('unavailable');
  });

  it('that stackd minted for a job is refused, even if a rule trusts its issuer and subject', async () => {
    const rules = [{ claims: { sub: 'organization:*' }, role: 'admin' as const }];
    const issuers = [{ name: 'self', issuer: server.url, audience: CLIENT_ID, rules }];
    const trusting = await servers.start({ ...server.settings, signIn: { issuers } });
    const names = { deployment: 'dev', component: 'component.app', runId: 'run', planId: 'plan' };
    const stack = { id: 'id', name: 'shop', project: 'default' };
    const request = { audience: [CLIENT_ID], stack, expiresAt: new Date(Date.now() + 600_000), ...names };
    const { token } = await server.app.get(TokenIssuer).mint({ operation: 'plan', ...request });
    expect((await trusting.call('GET /v1/me', { token: token.reveal() })).body.detail).toContain(
      "job's identity token",
    );
  });

  it('does not get the answer that another caller, or its own name in a higher role, got for an Idempotency-Key', async () => {
    await server.call('POST /v1/stacks', { json: { name: 'shop' } });
    const start = async (claims: object, configurationId: string) => {
      const json = { configurationId, operation: 'plan' };
      const headers = { 'idempotency-key': 'same' };
      return (
        await server.call('POST /v1/stacks/shop/runs', { token: await issuer.sign({ ...claims }), json, headers })
      ).body;
    };
    const upload = { body: (await packUpload(folderWith())).archive, headers: { 'content-type': 'application/gzip' } };
    const { id } = (await server.call('POST /v1/stacks/shop/configurations', upload)).body;
    const ids = [];
    for (const claims of [MAIN, { ...MAIN, jti: 'renewed' }, { ...MAIN, sub: 'other' }, { ...MAIN, ref: 'fork' }]) {
      ids.push((await start(claims, id)).runs[0].id);
    }
    expect(ids[1]).toBe(ids[0]);
    expect(new Set(ids).size).toBe(3);
  });
});

describe('the sign-in file', () => {
  it.each([
    [{ rules: [{ claims: {}, role: 'read' }] }, 'must narrow'],
    [{ rules: [{ claims: { sub: ['a', '*'] }, role: 'read' }] }, 'must narrow'],
    [{ rules: [{ claims: MAIN, role: 'read', stack: 'shop' }] }, '"stack"'],
    [{ issuer: 'http://login.example.com' }, 'https://'],
    [{ name: 'token' }, 'not "token"'],
  ])('is refused with %j', (change, message) => {
    const sound = { name: 'ci', issuer: 'https://login.example.com', audience: 'stackd', rules: RULES };
    const { error } = SignInSettings.safeParse({ issuers: [{ ...sound, ...change }] });
    expect(error?.issues.map((issue) => issue.message)).toEqual([expect.stringContaining(message)]);
  });
});

describe('stackd login', () => {
  function newUser(more = {}) {
    const env = { STACKD_URL: server.url, XDG_CONFIG_HOME: temporaryDirectory(), ...more };
    const folder = path.join(env.XDG_CONFIG_HOME, 'stackd/logins');
    const start = (args: string[], input?: string) => launch(args, { env, input });
    return { start, file: () => path.join(folder, readdirSync(folder)[0]!), whoami: () => start(['whoami']).done };
  }

  it('keeps a pasted token for its owner alone, until logout', async () => {
    const user = newUser();
    expect((await user.start(['login', '--with-token'], 'wrong\n').done).stderr).toContain('refused the token');
    expect((await user.whoami()).stderr).toContain('stackd login');
    await user.start(['login', '--with-token'], `\uFEFF${ADMIN_TOKEN}\r\n`).done;
    expect(statSync(user.file()).mode & 0o777).toBe(0o600);
    expect((await user.whoami()).stdout).toBe('Signed in as token:admin\n  admin on all stacks, may read secrets\n');
    await user.start(['logout']).done;
    expect((await user.whoami()).status).toBe(1);
  });

  it('signs in through a browser, and renews the ID token before it expires', async () => {
    const user = newUser();
    const login = user.start(['login']);
    await login.sees('code_challenge');
    const page = new URL(/http\S+code_challenge\S+/.exec(login.shown())![0]);
    expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=planted&state=guess`)).status).toBe(404);
    expect(await browse(page.href, 'operator')).toContain('back to the terminal');
    expect((await login.done).stdout).toContain('Signed in as corp:operator');

    const before = readFileSync(user.file(), 'utf8');
    expect((await user.whoami()).stdout).toContain('corp:operator');
    expect(readFileSync(user.file(), 'utf8')).not.toBe(before);
  });

  it('signs in by device code', async () => {
    const login = newUser().start(['login', '--device']);
    await login.sees('enter the code');
    const [, page, code] = /Open (\S+) and enter the code (\S+)/.exec(login.shown())!;
    await browse(`${page}?user_code=${code}`, 'operator');
    expect((await login.done).stdout).toContain('Signed in as corp:operator');
  });

  it('is not needed in GitHub Actions, whose JWT is asked for', async () => {
    const value = await issuer.sign(MAIN);
    const runner = await scriptedApi({ 'GET /token': () => ({ value }) });
    const user = newUser({
      ACTIONS_ID_TOKEN_REQUEST_URL: `${runner.url}/token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'of-the-runner',
    });
    expect((await user.whoami()).stdout).toContain('approve on shop');
    expect(runner.calls('GET /token')).toMatchObject([
      { query: { 'api-version': '2.0', audience: server.url }, headers: { authorization: 'Bearer of-the-runner' } },
    ]);
  });
});
