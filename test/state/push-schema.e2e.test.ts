import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { adoptableState } from '../../apps/server/src/features/state-control/pushed-state.js';
import { startProcess } from '../support/process.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { engines } from '../support/tools.js';

const SECRET = 'hunter2!';
const PROVIDER = 'provider["terraform.io/builtin/terraform"]';

const stateWith = (more = {}) => ({ version: 4, serial: 1, lineage: 'a', resources: [], ...more });
const resourceOf = (more = {}) => ({
  mode: 'managed',
  type: 'terraform_data',
  name: 'this',
  provider: PROVIDER,
  instances: [{ attributes: { id: SECRET } }],
  ...more,
});
const resourceWith = (more = {}) => stateWith({ resources: [resourceOf(more)] });
const instancesWith = (...instances: object[]) => resourceWith({ instances });
const adopt = (state: object) => adoptableState(JSON.stringify(state), undefined);

/** The place that the message must name, and the state. */
const REFUSED_BY_THE_ENGINES: [string, object][] = [
  ['terraform_version', stateWith({ terraform_version: SECRET })],
  ['outputs.a.type', stateWith({ outputs: { a: { value: SECRET } } })],
  ['outputs.a', stateWith({ outputs: { a: { value: [SECRET], type: 'string' } } })],
  ['check_results', stateWith({ check_results: SECRET })],
  ['resources[0].mode', resourceWith({ mode: SECRET })],
  ['resources[0].mode', resourceWith({ mode: 'ephemeral' })],
  ['resources[0].module', resourceWith({ module: 'app' })],
  ['resources[0].module', resourceWith({ module: 'module.app["\\q"]' })],
  ['resources[0].instances[0].status', instancesWith({ status: SECRET })],
  ['resources[0].instances[0].deposed', instancesWith({ deposed: 'abc' })],
  ['resources[0].instances[0].schema_version', instancesWith({ schema_version: -1 })],
  ['resources[0].instances[0].private', instancesWith({ private: SECRET })],
  ['resources[0].instances[0].attributes_flat.id', instancesWith({ attributes_flat: { id: 1 } })],
  ['resources[0].instances[0].create_before_destroy', instancesWith({ create_before_destroy: SECRET })],
  ['resources[0].instances[0].dependencies[0]', instancesWith({ dependencies: ['module.app'] })],
  ['resources[0].instances[0].dependencies[0]', instancesWith({ dependencies: ['a_b.c[0]'] })],
  [
    'resources[0].instances[0].sensitive_attributes[0][0].type',
    instancesWith({ sensitive_attributes: [[{ type: SECRET }]] }),
  ],
  ['resources[0].instances[1] has the same address', instancesWith({ index_key: SECRET }, { index_key: SECRET })],
  ['resources[0].instances[1] has the same address', instancesWith({ deposed: '0000abcd' }, { deposed: '0000abcd' })],
  [
    'resources[1].instances[0] has the same address as resources[0].instances[0]',
    stateWith({ resources: ['module.a["a"]', 'module.a["\\u0061"]'].map((module) => resourceOf({ module })) }),
  ],
];

/** At least one engine's reader takes these, and then loses or changes something, or fails later. */
const MISREAD: [string, object][] = [
  ['resources is missing', stateWith({ resources: undefined, modules: [] })],
  ['Resources must be written in lower case', stateWith({ Resources: [resourceOf()] })],
  ['resources[0].Module must be written in lower case', resourceWith({ Module: 'module.a' })],
  ['resources[0].name', resourceWith({ name: SECRET })],
  ['resources[0].provider is missing', resourceWith({ provider: undefined })],
  ['resources[0].provider must be', resourceWith({ provider: SECRET })],
  ['resources[0].provider must be', resourceWith({ provider: `${PROVIDER}.a["b"]` })],
  ['resources[0].provider must be', resourceWith({ provider: `module.a[0].${PROVIDER}` })],
  ['resources[0].provider is of Terraform 0.12', resourceWith({ provider: 'provider.aws' })],
  ['resources[0].provider is of Terraform 0.12', resourceWith({ provider: 'provider["registry.terraform.io/-/aws"]' })],
  [
    'resources[0] has instances of different',
    instancesWith({ index_key: 0 }, { index_key: 1, provider: `${PROVIDER}.b` }),
  ],
  ['resources[0].instances[0].index_key', instancesWith({ index_key: 1.5 })],
  ['resources[0].instances[0].attributes', instancesWith({ attributes: null })],
  ['resources[0].instances[0].attributes', instancesWith({ attributes: SECRET })],
];

const UNUSUAL = stateWith({
  terraform_version: '1.16.0-beta1',
  outputs: { a: { value: { b: [1] }, type: ['object', { b: ['set', 'number'] }], sensitive: true } },
  check_results: null,
  resources: [
    resourceOf({ mode: 'data' }),
    resourceOf({ name: 'empty', instances: [] }),
    resourceOf({
      name: 'größe-1',
      module: 'module.a["x.\\"y\\" $${z}"].module.b[0]',
      provider: `module.a.${PROVIDER}.c`,
    }),
    resourceOf({
      each: 'list',
      instances: [
        { index_key: 0, status: 'tainted', attributes_flat: { id: 'a' }, private: 'bnVsbA==', later_field: true },
        { index_key: 0, deposed: '0000abcd', dependencies: ['module.a.data.b_c.d', 'ephemeral.a_b.c', 'a_b.c'] },
        { index_key: '0', sensitive_attributes: [[{ type: 'index', value: { value: 0, type: 'number' } }]] },
      ],
    }),
  ],
});

it.each([...REFUSED_BY_THE_ENGINES, ...MISREAD])('refuses a pushed state, saying "%s"', (place, state) => {
  expect(() => adopt(state)).toThrow(`The state is not valid: ${place}`);
  expect(() => adopt(state)).not.toThrow(SECRET);
});

it('keeps every managed resource of a valid state as it is', () => {
  expect(JSON.parse(adopt(UNUSUAL)).resources).toEqual(UNUSUAL.resources.slice(1));
});

describe.each(engines)('$name', (engine) => {
  function list(state: string) {
    const cwd = temporaryDirectory();
    writeFileSync(path.join(cwd, 'terraform.tfstate'), state);
    return startProcess(engine.path, ['state', 'list'], { cwd }).result();
  }

  it('also refuses those states, and reads the valid one', async () => {
    for (const [place, state] of REFUSED_BY_THE_ENGINES)
      expect((await list(JSON.stringify(state))).status, place).toBe(1);
    expect(await list(JSON.stringify(UNUSUAL))).toMatchObject({ status: 0 });
  });

  it('finds the instances of a provider with for_each in the adopted state', async () => {
    const instances = ['eu', 'us'].map((key) => ({ index_key: key, provider: `${PROVIDER}.regional["${key}"]` }));
    const { stdout } = await list(adopt(resourceWith({ provider: undefined, instances })));
    expect(stdout).toBe('terraform_data.this["eu"]\nterraform_data.this["us"]\n');
  });
});
