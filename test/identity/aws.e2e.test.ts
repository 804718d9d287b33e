import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startMoto, type Moto } from '../support/aws.js';
import { startDev, type Dev } from '../support/daemon.js';
import { freePort } from '../support/process.js';
import { tools } from '../support/tools.js';
import { applyTrust, copyExample, succeeded } from './support/examples.js';
import { startSts } from './support/sts.js';

const issuer = 'https://stackd.example';
const SUBJECT = 'organization:default:project:default:stack:shop:deployment:dev:operation';
let moto: Moto;
let sts: Awaited<ReturnType<typeof startSts>>;
let dev: Dev;
let folder: string;

/** A call that missed its endpoint would end at this proxy, which takes none, instead of at AWS. */
const endpoint = (url: string) => ({ AWS_ENDPOINT_URL: url, HTTPS_PROXY: url });

beforeAll(async () => {
  moto = await startMoto();
  const port = await freePort();
  sts = await startSts(moto.url, { issuer, servedAt: `http://127.0.0.1:${port}` });
  const args = ['--port', String(port), '--public-url', issuer, '--pass-env', 'AWS_ENDPOINT_URL'];
  dev = await startDev({ engine: tools.terraform, args, env: endpoint(sts.url) });
  folder = await copyExample('aws');
  const admin = { ...moto.env, ...endpoint(moto.url), AWS_REGION: 'us-east-1' };
  await applyTrust(dev, folder, admin, ['aws', '--deployment', 'dev']);
  succeeded(await dev.cli(['apply', '--auto-approve'], { cwd: folder }));
}, 300_000);
afterAll(() => Promise.all([dev, sts, moto].map(async (each) => each?.stop())));

describe('the AWS example, with the roles that stackd trust printed', () => {
  it('assumes the read role at plan and the write role at apply', () => {
    expect([...new Set(sts.grants.map(({ role, token }) => `${role} ${decodeJwt(token).sub}`))]).toEqual([
      `shop-dev-read ${SUBJECT}:plan`,
      `shop-dev-write ${SUBJECT}:apply`,
    ]);
  });

  it('makes every call in one of the roles, and every change in the write role', async () => {
    expect(new Set(sts.calls.map(({ role }) => role))).toEqual(new Set(['shop-dev-read', 'shop-dev-write']));
    expect(sts.calls.filter(({ action }) => !/^(Get|List|Describe)/.test(action))).toEqual(
      ['CreateLogGroup', 'PutRetentionPolicy', 'PutParameter'].map((action) => ({ action, role: 'shop-dev-write' })),
    );
    const { json } = await dev.cli(['output', '--json'], { cwd: folder });
    expect(json.log_group_arns.value).toEqual({
      'eu-west-1': 'arn:aws:logs:eu-west-1:123456789012:log-group:/shop-dev/service',
    });
  });

  it("refuses the write role to the plan's token, also with the apply's claims under its signature", async () => {
    const [plan, apply] = [sts.grants[0]!.token, sts.grants.at(-1)!.token];
    expect(await sts.assume('shop-dev-write', plan)).toBe('Wrong subject');
    const altered = plan.split('.').with(1, apply.split('.')[1]!).join('.');
    expect(await sts.assume('shop-dev-write', altered)).toBe('signature verification failed');
  });
});
