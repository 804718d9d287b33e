import { describe, expect, it } from 'vitest';
import { assessRisk, type InterruptedApply } from '../src/jobs/at-risk.js';

const change = (name: string, actions = ['create'], more = {}) =>
  ({ address: `thing.${name}`, mode: 'managed', actions, ...more }) as any;
const event = (name: string, step: any, action = 'create') => ({ address: `thing.${name}`, action, step });
const stateOf = (...names: string[]) =>
  ({
    resources: names.map((name) => ({ mode: 'managed', type: 'thing', name, instances: [{ attributes: { name } }] })),
  }) as any;

function risks(apply: Partial<InterruptedApply>) {
  const { atRisk } = assessRisk({ component: 'component.a', planned: [], journal: [], journalIsWhole: true, ...apply });
  return atRisk.map(({ address, step }) => `${address} ${step}`);
}

describe('after an apply that did not end well', () => {
  const planned = [change('a'), change('b')];

  it('a change that failed is no risk if the engine ended in order', () => {
    expect(risks({ planned, journal: [event('a', 'finished'), event('b', 'failed')], after: stateOf('a') })).toEqual(
      [],
    );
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
});
