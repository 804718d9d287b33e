import { describe, expect, it } from 'vitest';
import { startProcess } from '../../../test/support/process.js';
import { scriptedApi } from '../../../test/support/scripted-api.js';
import { tools } from '../../../test/support/tools.js';
import { stackd } from './support/command-line.js';

const PARTIES = ['aws', 'azure', 'gcp', 'vault'];
const SHOP = 'organization:acme:project:retail:stack:shop:deployment:prod';

async function trust(
  args: string[],
  { issuer = 'https://stackd.example', componentInSubject = false, apply = 3600 } = {},
) {
  const stack = { id: 'stack-1', name: 'shop', project: 'retail', engine: null, pool: 'default', applyPool: null };
  const settings = {
    componentInSubject,
    separateApprover: false,
    changedOnly: false,
    driftInterval: null,
    readers: [],
    origin: null,
  };
  const { url } = await scriptedApi({
    'GET /v1/issuer': () => ({ url: issuer, organization: 'acme', timeLimitSeconds: { plan: 900, apply } }),
    'GET /v1/stacks/shop': () => ({ ...stack, ...settings, createdAt: new Date().toISOString() }),
  });
  return stackd(['trust', '--stack', 'shop', '--deployment', 'prod', ...args], { url });
}

/** Also fails on anything that is not HCL. */
async function expectFormatted(code: string) {
  expect(await startProcess(tools.terraform, ['fmt', '-'], { input: code }).result()).toMatchObject({ stdout: code });
}

describe('stackd trust', () => {
  it.each(PARTIES)('gives %s the read role for plans and the write role for applies', async (party) => {
    const { stdout, stderr } = await trust([party]);
    const [, read, write] = stdout.split('# For each');
    expect(read).toMatch(new RegExp(`"shop-prod-read".*${SHOP}:operation:plan"`, 's'));
    expect(write).toMatch(new RegExp(`"shop-prod-write".*${SHOP}:operation:apply"`, 's'));
    expect([stderr, read!.includes('operation:apply'), write!.includes('operation:plan')]).toEqual(['', false, false]);
    await expectFormatted(stdout);
  });

  it.each(PARTIES)('keeps any audience and component key as text for %s', async (party) => {
    const args = [party, '--audience', '"${a}\n', '--component', 'component.app["*:é"]'];
    const { stdout } = await trust(args, { componentInSubject: true });
    expect(stdout).toContain('["\\"$${a}\\n"]');
    expect(stdout).toContain(`${SHOP}:component:app.~2a~3a~c3~a9:operation:apply"`);
    await expectFormatted(stdout);
  });

  it('matches every component where a party has patterns, and asks for one elsewhere', async () => {
    const { stdout } = await trust(['aws'], { componentInSubject: true });
    expect(stdout).toContain(`StringLike   = { "stackd.example:sub" = "${SHOP}:component:*:operation:plan" }`);
    await expectFormatted(stdout);
    expect((await trust(['azure'], { componentInSubject: true })).stderr).toContain('Choose a component');
  });

  it.each([
    [['--component', 'component.app'], 'stackd stack set --stack shop --component-in-subject'],
    [['--component', 'app'], 'Invalid component address'],
    [['--deployment', '*'], 'Invalid deployment name'],
  ])('refuses %j', async (args, message) => {
    expect(await trust(['aws', ...args])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  it('gives distinct names that Google Cloud allows, whatever the stack is called', async () => {
    const names: string[] = [];
    for (const stack of ['店', '鋪', '1st_Shop', `${'long-'.repeat(9)}a`, `${'long-'.repeat(9)}b`]) {
      names.push((await trust(['gcp', '--stack', stack, '--json'])).json().roles[1].name);
    }
    expect(names.filter((name) => /^[a-z][a-z0-9-]{4,28}[a-z0-9]$/.test(name))).toEqual([...new Set(names)]);
    expect(new Set(names).size).toBe(5);
  });

  it('enables the APIs of Google Cloud before it uses them', async () => {
    const { stdout } = await trust(['gcp']);
    expect(stdout).toMatch(/"google_project_service".*"iam", "iamcredentials", "sts"/s);
    expect(stdout.match(/(?<=depends_on += \[google_)\w+/g)).toEqual([
      'project_service',
      'iam_workload_identity_pool',
      'iam_workload_identity_pool',
    ]);
  });

  it('binds a group of the deployment on Kubernetes, or the user of one component', async () => {
    const whole = await trust(['kubernetes'], { componentInSubject: true });
    expect(whole.stdout).toContain(`kind: Group\n    name: "stackd:${SHOP}:operation:apply"`);
    expect(whole.stderr).toContain('print bindings for each --component');

    const args = ['kubernetes', '--component', 'stack.eu.component.app["a/%"]'];
    const one = await trust(args, { componentInSubject: true });
    expect(one.stdout).toContain(`kind: User\n    name: "stackd:${SHOP}:component:eu/app.a~2f~25:operation:apply"`);
    expect([one.stdout.includes('name: "stackd:shop:prod:eu:app.a~2f~25:write"'), one.stderr]).toEqual([true, '']);
  });

  it('gives no two deployments the same binding on Kubernetes', async () => {
    const nameOf = async (stack: string, deployment: string) =>
      (await trust(['kubernetes', '--stack', stack, '--deployment', deployment, '--json'])).json().roles[1].name;
    expect(await nameOf('a-b', 'c')).not.toBe(await nameOf('a', 'b-c'));
  });

  it('warns of an issuer, a lifetime or a subject that the party will refuse', async () => {
    expect((await trust(['azure'], { issuer: 'http://127.0.0.1:7420' })).stderr).toContain('--public-url');
    expect((await trust(['kubernetes'], { issuer: 'http://127.0.0.1:7420' })).stderr).toContain('TLS proxy');
    expect((await trust(['gcp'], { apply: 86_400 })).stderr).toContain('--apply-time-limit-seconds to 86370');
    expect((await trust(['aws'], { issuer: 'https://stackd.example:8443' })).stderr).toContain('has a port');
    expect((await trust(['gcp', '--deployment', 'x'.repeat(56)])).stderr).toBe('');
    expect((await trust(['gcp', '--deployment', 'x'.repeat(57)])).stderr).toContain('has 128 bytes');
  });
});
