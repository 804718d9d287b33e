import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ADMIN_TOKEN, useServersWithOwnPostgres, type TestServer } from '../../apps/server/test/support/server.js';
import { button, inspect, link, main, shows, signIn, useBrowser } from './support/browser.js';
import { startIssuer } from './support/issuer.js';

const servers = useServersWithOwnPostgres();
const open = useBrowser();
let issuer: Awaited<ReturnType<typeof startIssuer>>;
let server: TestServer;

beforeAll(async () => {
  issuer = await startIssuer();
  const rules = [{ claims: { sub: 'platform' }, role: 'admin' }];
  const issuers = [{ name: 'staff', issuer: issuer.url, audience: 'stackd', login: { scopes: ['openid'] }, rules }];
  server = await servers.start(await servers.newSettings({ signIn: { issuers } as any }));
});
afterAll(() => issuer.stop());

const heading = (page: Page) => page.getByRole('heading', { level: 1 });
const createToken = async (json: object) => (await server.call('POST /v1/tokens', { json })).body.token;

async function logIn(page: Page, choice: string) {
  await page.getByRole('button', { name: 'Continue with' }).click();
  await link(page, choice).click();
}

describe("the console's files", () => {
  it('are served to anyone at a deep link, under a policy that allows only this server and the issuer', async () => {
    const { status, headers, body } = await server.call('GET /stacks/a.b/deployments/dev/outputs', { token: null });
    expect(status).toBe(200);
    expect(headers.get('cache-control')).toBe('no-store');
    const policy = headers.get('content-security-policy')!;
    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "style-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).toMatch(new RegExp(`connect-src 'self' ${issuer.url} http://127.0.0.1:\\d+$`));

    const script = await server.call(`GET ${/\/assets\/[\w-]+\.js/.exec(body)![0]}`, { token: null });
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'cache-control': expect.stringContaining('immutable'),
      'content-encoding': 'gzip',
      'content-type': expect.stringContaining('javascript'),
    });
  });

  it.each(['/assets/missing.js', '/assets/..%2f..%2f..%2fpackage.json', '/v1/stack'])(
    'do not include %s',
    async (path) => {
      expect((await server.call(`GET ${path}`)).body).toMatchObject({ code: 'not_found' });
    },
  );
});

describe('signing in', () => {
  it('with a token refuses a wrong one, keeps the link, and ends when the token is revoked', async () => {
    const page = await open(`${server.url}/workers`, { expected: /401/ });
    await page.getByLabel('API token').fill('not-the-token');
    await button(page, 'Sign in').click();
    await shows(page.getByRole('alert'), 'not an API token of this server');
    await inspect(page, 'sign-in');

    await signIn(page, ` ${await createToken({ name: 'brief', role: 'read' })} `);
    await shows(main(page), 'No workers', 'stackd worker');
    await server.call('DELETE /v1/tokens/brief');
    await link(page, 'Runs').click();
    await shows(main(page), 'Sign in to stackd', 'revoked');
  });

  it('lasts for one tab, or for all if asked, until signing out', async () => {
    const page = await open(server.url, { token: ADMIN_TOKEN });
    const other = await page.context().newPage();
    await other.goto(server.url);
    await other.getByLabel('Stay signed in').check();
    await signIn(other, ADMIN_TOKEN);

    await page.close();
    const third = await other.context().newPage();
    await third.goto(server.url);
    await third.getByRole('button', { name: 'Account' }).click();
    await button(third, 'Sign out').click();
    await shows(heading(other), 'Sign in to stackd');
  });

  it('at the issuer returns to the link, and renews the token when it is due', async () => {
    const page = await open(`${server.url}/runs?status=failed`);
    await logIn(page, 'As platform');
    await button(page, 'Account: staff:platform').waitFor();
    expect(page.url()).toBe(`${server.url}/runs?status=failed`);
    expect(issuer.grantTypes).toEqual(['authorization_code']);

    await page.clock.setFixedTime(Date.now() + 59.5 * 60_000);
    await link(page, 'Workers').click();
    await shows(main(page), 'No workers');
    expect(issuer.grantTypes).toEqual(['authorization_code', 'refresh_token']);
  });

  it('at the issuer says why it failed', async () => {
    const page = await open(`${server.url}/sign-in?code=used&state=old`, { expected: /403/ });
    await shows(page.getByRole('alert'), 'begun in another tab');
    await logIn(page, 'Refuse');
    await shows(page.getByRole('alert'), 'The login was refused');
    await logIn(page, 'As visitor');
    await shows(page.getByRole('alert'), "No rule in the server's sign-in file gives staff:visitor a role");
  });
});

describe('the console', () => {
  it('is used by keyboard, and keeps the chosen theme', async () => {
    const page = await open(server.url, { token: ADMIN_TOKEN });
    await shows(main(page), 'No stacks yet', /stackd init\s+stackd apply\n/);
    await inspect(page, 'no-stacks');
    await page.keyboard.type('gr');
    await shows(heading(page), 'Runs');
    await page.keyboard.press('?');
    await shows(page.getByRole('dialog'), 'Filter or search');
    await inspect(page, 'shortcuts');
    await page.keyboard.press('Escape');
    await page.keyboard.type('gs');
    await shows(heading(page), 'Stacks');
    await page.keyboard.type('/gr');
    expect(page.url()).toBe(`${server.url}/stacks?filter=gr`);

    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.getByRole('button', { name: 'Account' }).press('Enter');
    await inspect(page, 'account');
    await page.getByLabel('dark').check();
    await page.reload();
    expect(await background()).not.toBe(light);
  });

  it('says what to do about a wrong link, a missing role and a server that is away', async () => {
    const token = await createToken({ name: 'reader', role: 'read' });
    const page = await open(`${server.url}/runs/run-0`, { token, expected: /40[34]|ERR_INTERNET_DISCONNECTED/ });
    await shows(main(page), 'There is no run run-0', 'Check the link');
    await page.goto(`${server.url}/audit`);
    await shows(main(page), 'takes the admin role', 'Ask an admin');
    await inspect(page, 'forbidden');

    await page.context().setOffline(true);
    await link(page, 'Workers').click();
    await shows(main(page), 'The server is not answering');
    await page.context().setOffline(false);
    await shows(main(page), 'No workers');
  });
});
