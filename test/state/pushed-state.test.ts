import { describe, expect, it } from 'vitest';
import { parseResourceAddress } from '#planner';
import { adoptableState } from '../../apps/server/src/features/state-control/pushed-state.js';
import { onlyFillsBlanks } from '../../libs/engine/src/plan/blanks.js';

const resource = (module: string | undefined, name: string, more = {}) => ({
  module,
  mode: 'managed',
  type: 'null_resource',
  name,
  provider: 'provider["registry.terraform.io/hashicorp/null"]',
  instances: [{ attributes: {} }],
  ...more,
});
const ROOT = JSON.stringify({
  version: 4,
  serial: 3,
  lineage: 'root',
  outputs: { password: { value: 'hunter2', type: 'string' } },
  resources: [
    resource(undefined, 'top'),
    resource('module.app["a.b"]', 'own', {
      instances: [{ dependencies: ['null_resource.top', 'module.app.module.db.null_resource.nested'] }],
    }),
    resource('module.app["a.b"]', 'read', { mode: 'data' }),
    resource('module.app["a.b"].module.db[0]', 'nested'),
    resource('module.app["c"]', 'sibling'),
    resource('module.apple', 'lookalike'),
  ],
});

describe('a pushed state', () => {
  it("is cut to one instance of a child module, as that module's own", () => {
    const part = JSON.parse(adoptableState(ROOT, 'module.app[ "a\\u002eb" ]'));
    expect(part.resources).toEqual([
      resource(undefined, 'own', { instances: [{ dependencies: ['module.db.null_resource.nested'] }] }),
      resource('module.db[0]', 'nested'),
    ]);
  });

  it('has a lineage for each part that stays the same, and is not that of the whole', () => {
    const modules = [undefined, 'module.apple', 'module.apple', 'module.app["c"]'];
    const [whole, part, again, other] = modules.map((module) => JSON.parse(adoptableState(ROOT, module)).lineage);
    expect([whole, again]).toEqual(['root', part]);
    expect(new Set([whole, part, other]).size).toBe(3);
  });

  it('loses its outputs and data sources, which no provider would upgrade', () => {
    expect(adoptableState(ROOT, undefined)).not.toMatch(/hunter2|"read"/);
  });

  it('is the same with a byte-order mark and CRLF', () => {
    const saved = `\uFEFF${JSON.stringify(JSON.parse(ROOT), null, 2).replaceAll('\n', '\r\n')}`;
    expect(adoptableState(saved, undefined)).toBe(adoptableState(ROOT, undefined));
  });

  it.each([
    ['is empty', ' ', undefined],
    ['not complete JSON', ROOT.slice(0, -9), undefined],
    ['"version" is missing or wrong', '{"version":3,"serial":1,"lineage":"a"}', undefined],
    ['not a state file of format 4', 'null', undefined],
    ['show -json', '{"format_version":"1.0"}', undefined],
    ["a backend's settings", '{"version":3,"backend":{}}', undefined],
    ['is encrypted', '{"encrypted_data":"AA=="}', undefined],
    ['repeats a key', '{"version":4,"serial":1,"serial":2,"lineage":"a","resources":[]}', undefined],
    ['It has: module.app["a.b"], ', ROOT, 'module.app'],
  ])('is refused with the cause: %s', (cause, text, module) => {
    expect(() => adoptableState(text, module)).toThrow(cause);
  });
});

it.each([
  ['a_b.c', { component: undefined, resource: 'a_b.c' }],
  ['component.app.module.component.a_b.c[0]', { component: 'component.app', resource: 'module.component.a_b.c[0]' }],
  [
    'stack.s["x.y"].component.a["é"].a_b.c["\\u0041"]',
    { component: 'stack.s["x.y"].component.a["é"]', resource: 'a_b.c["A"]' },
  ],
  ['component.app', undefined],
  ['a_b.c[var.key]', undefined],
  ['a_b.c -destroy', undefined],
])('reads the resource address %s', (text, address) => {
  expect(parseResourceAddress(text)).toEqual(address);
});

it.each([
  [{ a: null, b: [{ c: null }] }, { a: '', b: [{ c: {} }] }, true],
  [{ a: null }, { a: 'x' }, false],
  [{ a: 'x' }, { a: '' }, false],
  [{ a: true }, { a: false }, false],
  [{ tags: {} }, { tags: { added: '' } }, false],
  [{ list: ['x'] }, { list: [] }, false],
])('takes %j read back as %j for no drift: %s', (before, after, isNoise) => {
  expect(onlyFillsBlanks({ actions: ['update'], before, after })).toBe(isNoise);
});
