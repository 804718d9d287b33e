import { describe, expect, it } from 'vitest';
import { page, scriptedApi } from '../../../test/support/scripted-api.js';
import { folderName } from '../src/target.js';
import { launch, stackd } from './support/command-line.js';
import { createdAt, scriptedRuns, SHOP } from './support/scripted-runs.js';

const DEV = '/v1/stacks/shop/deployments/dev';
const components = [{ address: 'component.net', resources: 1, serial: 1 }];
const deployment = (name: string) => ({
  id: name,
  name,
  engine: null,
  concurrency: null,
  pool: null,
  applyPool: null,
  components,
  configurationId: null,
  partialRunId: null,
  latestRun: null,
  awaitingApproval: [],
  lock: null,
  hold: null,
  drift: null,
  createdAt,
});

describe('output', () => {
  const OUTPUTS = `{"big":{"sensitive":false,"type":"number","value":9007199254740993},
    "zones":{"sensitive":false,"type":["list","string"],"value":["a"]},
    "key":{"sensitive":true,"type":"string","value":"a\\u001b[2J\\u009b"}}`;
  async function output(args: string[], { terminal = false, names = ['dev'] } = {}) {
    const { url } = await scriptedApi({
      'GET /v1/stacks/shop/deployments': () => page(names.map(deployment)),
      [`GET ${DEV}/outputs`]: () => OUTPUTS,
    });
    return stackd(['output', '--stack', 'shop', ...args], { url, terminal });
  }

  it('lists the only deployment with exact numbers and hidden secrets', async () => {
    expect((await output([])).stdout).toBe('big = 9007199254740993\nzones = [\n  "a",\n]\nkey = (sensitive value)\n');
  });

  it('prints the shape of terraform output -json', async () => {
    expect((await output(['--json'])).stdout.replace(/\s/g, '')).toBe(OUTPUTS.replace(/\s/g, ''));
    expect((await output(['big', '--json'])).stdout).toBe('9007199254740993\n');
  });

  it('prints a raw value exactly to a pipe, and escaped to a terminal', async () => {
    expect((await output(['key', '--raw'])).stdout).toBe('a\x1b[2J\x9b');
    expect((await output(['key', '--raw'], { terminal: true })).stdout).toBe('a\\u001b[2J\\u009b');
  });

  it.each([
    [['zones', '--raw'], ['dev'], 'Use --json'],
    [['constructor'], ['dev'], 'The outputs are big, zones, key.'],
    [[], ['dev', 'prod'], 'Choose one with --deployment: dev, prod.'],
  ])('refuses %j with deployments %j', async (args, names, wayOut) => {
    expect(await output(args, { names })).toMatchObject({ status: 1, stderr: expect.stringContaining(wayOut) });
  });
});

describe('state', () => {
  it('pulls the only component byte for byte, or the component of a version', async () => {
    const state = '{"serial": 9007199254740993}\r\n';
    const version = { component: 'component.db', serial: 1, resources: 0, scrubbed: false, recoverable: true };
    const api = await scriptedApi({
      'GET /v1/stacks/shop/deployments': () => page([deployment('dev')]),
      [`GET ${DEV}/state-versions`]: () => page([{ ...version, id: 'v1', jobId: null, createdAt }]),
      [`GET ${DEV}/state`]: () => state,
    });
    expect((await stackd(['state', 'pull', '--stack', 'shop'], api)).stdout).toBe(state);
    await stackd(['state', 'pull', '--stack', 'shop', '--version', 'v1'], api);
    const queries = api.calls(`GET ${DEV}/state`).map(({ query }) => query);
    expect(queries).toEqual([{ component: 'component.net' }, { component: 'component.db', version: 'v1' }]);
    expect((await stackd(['state', 'versions', '--stack', 'shop'], api)).stdout).toMatch(/v1 .* recoverable/);
  });
});

describe('stack', () => {
  it('creates a stack with its settings, and later changes only those named', async () => {
    const api = await scriptedApi({ 'POST /v1/stacks': () => SHOP, 'PATCH /v1/stacks/shop': () => SHOP });
    await stackd(['stack', 'set', '--stack', 'shop', '--engine', 'opentofu'], api);
    api.routes['GET /v1/stacks/shop'] = () => SHOP;
    await stackd(['stack', 'set', '--stack', 'shop', '--engine', 'any', '--apply-pool', ''], api);
    expect(api.calls('POST /v1/stacks').map(({ body }) => body)).toEqual([{ name: 'shop', engine: 'opentofu' }]);
    expect(api.calls('PATCH /v1/stacks/shop').map(({ body }) => body)).toEqual([{ engine: null, applyPool: null }]);
  });

  it.each([
    ['My Stack (old)', 'My-Stack-old'],
    ['.hidden', 'hidden'],
    ['東京:*', '東京'],
    ['cafe\u0301', 'café'],
    ['x'.repeat(100), 'x'.repeat(90)],
  ])('names the stack in folder %s', (folder, name) => expect(folderName(folder)).toBe(name));
});

describe('run', () => {
  it('shows a run with its plan, and approves the round that waits', async () => {
    const { api, runs } = await scriptedRuns('dev');
    runs[0].planRound('awaiting_approval');
    expect((await stackd(['run', 'show', 'run-dev'], api)).stdout).toMatch(/awaiting approval[^]*1 to add/);
    expect((await stackd(['run', 'approve', 'run-dev', '--comment', 'Fine'], api)).status).toBe(0);
    expect(api.calls('POST /v1/runs/run-dev/approve')[0]?.body).toEqual({ round: 1, comment: 'Fine' });
    expect(await stackd(['run', 'discard', 'run-dev'], api)).toMatchObject({ status: 1, stderr: 'Error: Too late.\n' });
  });

  it('prints the logs of started jobs with control characters escaped', async () => {
    const job = { runId: 'r', round: 1, kind: 'plan', component: 'component.net', identities: [], finishedAt: null };
    const api = await scriptedApi({
      'GET /v1/runs/r/jobs': () =>
        page([
          { ...job, id: 'a', status: 'running', createdAt, startedAt: createdAt },
          { ...job, id: 'b', status: 'queued', createdAt, startedAt: null },
        ]),
      'GET /v1/jobs/a/log': () => 'one\r\n\x1b]0;two\x07\n',
    });
    const { stdout } = await stackd(['run', 'logs', 'r'], api);
    expect(stdout).toBe('── plan component.net, round 1: running (a)\none\n\\u001b]0;two\\u0007\n\n');
  });
});

describe('varset set', () => {
  const ROUTE = 'PUT /v1/variable-sets/prod/variables/terraform/key';
  const SET = ['varset', 'set', 'prod', 'key'];

  it.each([
    ['pässword\n', 'pässword'],
    ['\ufeffpassword\r\n', 'password'],
    ['BEGIN\nEND\n', 'BEGIN\nEND\n'],
    ['\n', ''],
  ])('reads %j from standard input as %j', async (input, value) => {
    const api = await scriptedApi({ [ROUTE]: () => '' });
    expect((await stackd(SET, { url: api.url, input })).status).toBe(0);
    expect(api.calls(ROUTE)[0]?.body).toEqual({ value });
  });

  it.each([
    ['is empty', ''],
    ['too long', 'x'.repeat(300_000)],
    ['not UTF-8', Buffer.of(0xff, 0xfe)],
  ])('changes nothing when the input: %s', async (cause, input) => {
    const api = await scriptedApi({ [ROUTE]: () => '' });
    expect((await stackd(SET, { url: api.url, input })).stderr).toContain(cause);
    expect(api.calls(ROUTE)).toEqual([]);
  });

  it('hides what is typed, and refuses a paste of several lines', async () => {
    const api = await scriptedApi({ [ROUTE]: () => '' });
    for (const [keys, status] of [['hunter2\r', 0] as const, ['hunter2\rmore', 1] as const]) {
      const command = launch([...SET, '--hcl'], { url: api.url, terminal: true });
      await command.sees('(hidden): ');
      command.type(keys);
      expect((await command.done).status).toBe(status);
      expect(command.shown()).not.toContain('hunter2');
    }
    expect(api.calls(ROUTE).map(({ body }) => body)).toEqual([{ value: 'hunter2', hcl: true }]);
  });

  it('refuses a value on the command line without repeating it', async () => {
    const { status, stderr } = await stackd([...SET, 'hunter2'], await scriptedApi());
    expect([status, stderr.includes('hunter2')]).toEqual([1, false]);
  });
});

describe('failures under --json', () => {
  it.each([
    [['plan', '--nope'], {}, "unknown option '--nope'"],
    [['aply'], {}, 'Did you mean apply?'],
    [['run', 'show'], {}, "missing required argument 'id'"],
    [['validate', 'no-such-folder'], {}, 'There is no folder'],
    [['plan', '--stack', 'a:b'], {}, 'Invalid stack name'],
    [['workers'], { STACKD_TOKEN: '' }, 'STACKD_TOKEN is not set'],
    [['workers'], { STACKD_TOKEN: 'a\nb' }, 'Invalid STACKD_TOKEN'],
    [['workers'], { STACKD_URL: '127.0.0.1' }, 'Invalid STACKD_URL'],
    [['workers'], {}, 'Cannot reach the server'],
  ])('reports %j with %j as one document', async (args, env, cause) => {
    const { url, stop } = await scriptedApi();
    await stop();
    const { status, json } = await stackd([...args, '--json'], { url, env });
    expect([status, json().runs]).toEqual([1, []]);
    expect(json().diagnostics.map(({ summary, detail }: any) => `${summary} ${detail}`)).toEqual([
      expect.stringContaining(cause),
    ]);
  });
});
