import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { importBlocks, withoutSensitiveIds } from '../src/holds.js';
import { assessRisk, hasWorkLeft, type InterruptedApply } from '../src/at-risk.js';

const change = (name: string, actions = ['create'], more = {}) =>
  ({ address: `thing.${name}`, mode: 'managed', actions, ...more }) as any;
const event = (name: string, step: any, action = 'create') => ({ address: `thing.${name}`, action, step });
const stateOf = (...names: string[]) =>
  ({
    resources: names.map((name) => ({ mode: 'managed', type: 'thing', name, instances: [{ attributes: { name } }] })),
  }) as any;

const withObject = (attributes: object) =>
  ({ resources: [{ mode: 'managed', type: 'thing', name: 'a', instances: [{ attributes }] }] }) as any;
const error = (name: string, summary: string) =>
  ({ severity: 'error', summary, detail: '', resource: `thing.${name}` }) as const;

const assess = (apply: Partial<InterruptedApply>) =>
  assessRisk({ component: 'component.a', planned: [], journal: [], journalIsWhole: true, ...apply });

function risks(apply: Partial<InterruptedApply>) {
  return assess(apply).atRisk.map(({ address, step }) => `${address} ${step}`);
}

describe('after an apply that did not end well', () => {
  const planned = [change('a'), change('b')];

  it('a change that failed is no risk if the engine ended in order', () => {
    const journal = [event('a', 'finished'), event('b', 'failed')];
    expect(risks({ planned, journal, after: stateOf('a'), diagnostics: [error('b', 'Access denied')] })).toEqual([]);
  });

  it.each([
    [[error('b', 'Plugin did not respond')]],
    [[error('b', 'Request cancelled')]],
    [[error('b', 'Timed out'), error('b', 'Provider produced inconsistent result after apply')]],
    [[error('a', 'Access denied')]],
  ])("a creation that failed without the provider's own word is at risk: %j", (diagnostics) => {
    expect(risks({ planned, journal: [event('b', 'failed')], diagnostics })).toEqual(['thing.b started']);
  });

  it('a change that failed is at risk if the engine was killed before it wrote its state', () => {
    const journal = [event('a', 'failed'), event('b', 'started')];
    expect(risks({ planned, journal })).toEqual(['thing.a started', 'thing.b started']);
  });

  it('every unrecorded change is at risk if the worker went silent', () => {
    const journal = [event('a', 'failed')];
    expect(risks({ planned, journal, journalIsWhole: false })).toEqual(['thing.a started', 'thing.b unknown']);
  });

  it('an update that changed no attribute is no risk, and neither is a deposed object', () => {
    const state = stateOf('a', 'b');
    expect(
      risks({
        planned: [change('a', ['update']), change('b', ['delete'], { deposed: '01' })],
        journal: [event('a', 'finished', 'update'), event('b', 'finished', 'delete')],
        before: state,
        after: state,
      }),
    ).toEqual([]);
  });

  it('a replacement is at risk until the state has the new object', () => {
    const journal = [event('a', 'finished', 'delete'), event('a', 'started')];
    const replacement = { planned: [change('a', ['delete', 'create'])], journal, before: stateOf('a') };
    expect(risks({ ...replacement, after: stateOf() })).toEqual(['thing.a started']);
  });

  it('a replacement is not taken for recorded because the old object was refreshed', () => {
    const apply = {
      planned: [change('a', ['create', 'delete'])],
      journal: [
        { ...event('a', 'finished'), id: 'new' },
        { ...event('a', 'started', 'delete'), id: 'old' },
      ],
      before: withObject({ id: 'old', tags: null }),
    };
    expect(assess({ ...apply, after: withObject({ id: 'old', tags: {} }) }).creations).toMatchObject([{ id: 'new' }]);
    expect(assess({ ...apply, after: withObject({ id: 'new' }) }).creations).toEqual([]);
  });

  it('a replacement that stopped after its deletion has created nothing', () => {
    const journal = [event('a', 'finished', 'delete')];
    expect(risks({ planned: [change('a', ['delete', 'create'])], journal, before: stateOf('a') })).toEqual([]);
  });

  it('only a creation can be made twice', () => {
    const silent = { planned: [change('a', ['delete'])], before: stateOf('a'), journalIsWhole: false };
    expect(assess({ ...silent, after: stateOf('a') })).toMatchObject({ atRisk: [{ step: 'unknown' }], creations: [] });
  });
});

it('takes an engine to be at work until every step has finished, and for ever if it has actions to invoke', () => {
  const plan = { resources: [change('a', ['delete', 'create'])], drift: [], outputs: [] };
  const journal = [event('a', 'finished', 'delete'), event('a', 'finished')];
  expect(hasWorkLeft(plan, journal.slice(0, 1))).toBe(true);
  expect(hasWorkLeft(plan, journal)).toBe(false);
  expect(hasWorkLeft({ ...plan, invocations: [{} as any] }, journal)).toBe(true);
});

it('writes import blocks whose ids stay text, and none for an id that is unknown or redacted', () => {
  const resource = (id?: string) => ({
    component: 'component.a',
    address: 'thing.a["x"]',
    step: 'finished' as const,
    id,
  });
  expect(importBlocks([resource('"${file("x")}\n'), resource(), resource('a/(redacted)')])).toBe(
    '# In the module of component.a\nimport {\n  to = thing.a["x"]\n  id = "\\"$${file(\\"x\\")}\\n"\n}\n',
  );
});

it('finds a replacement in the state by the digest of its redacted id', () => {
  const state = withObject({ id: 'a-secret' });
  const finishing = (id: string) => {
    const idDigest = createHash('sha256').update(id).digest('hex');
    const journal = [{ ...event('a', 'finished'), id: '(redacted)', idDigest }];
    return risks({ planned: [change('a', ['delete', 'create'])], journal, before: state, after: state });
  };
  expect(finishing('a-secret')).toEqual([]);
  expect(finishing('another')).toEqual(['thing.a finished']);
});

it('gives webhooks no id from a job that held a sensitive value', () => {
  const journal = [
    { ...event('a', 'finished'), id: 'from-a-secret', sensitive: true as const },
    { ...event('b', 'finished'), id: 'plain' },
  ];
  const { atRisk } = assess({ planned: [change('a'), change('b')], journal });
  const hold = withoutSensitiveIds({
    since: '',
    runId: '',
    mayBeRunning: [],
    atRisk,
    importBlocks: importBlocks(atRisk),
  });
  expect(JSON.stringify(hold)).not.toContain('from-a-secret');
  expect(hold.atRisk.map(({ address }) => address)).toEqual(['thing.a', 'thing.b']);
  expect(hold.importBlocks).toContain('id = "plain"');
});
