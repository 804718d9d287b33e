import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { subjectOf } from '#contracts';
import { formatAddress } from '#stacks';

const NAMES = { organization: 'acme', project: 'web', stack: 'shop', deployment: 'prod', operation: 'plan' };
const START = 'organization:acme:project:web:stack:shop:deployment:prod';
const withKey = (key: string) =>
  subjectOf({ ...NAMES, component: formatAddress([{ kind: 'component', name: 'app', key }]) });

describe('a subject', () => {
  it.each([
    [undefined, ''],
    ['component.app', ':component:app'],
    ['stack.region["eu-west-1"].component.app["v1.2"]', ':component:region.eu-west-1/app.v1.2'],
    ['component.app["x:operation:apply"]', ':component:app.x~3aoperation~3aapply'],
    ['component.app["a\\"].component.db[\\"é"]', ':component:app.a~5c~22~5d.component.db~5b~5c~22~c3~a9'],
  ])('names the component %s', (component, part) => {
    expect(subjectOf({ ...NAMES, component })).toBe(`${START}${part}:operation:plan`);
  });

  it('differs for any two keys, and takes no separator or wildcard from one', () => {
    const key = fc.string({ unit: fc.constantFrom(...'a~3:*?/."\\${}é\n'.split('')), maxLength: 4 });
    const property = fc.property(key, key, (one, other) => {
      expect(withKey(one) === withKey(other)).toBe(one === other);
      expect(withKey(one).slice(START.length)).toMatch(/^:component:app\.[\w.~-]*:operation:plan$/);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
