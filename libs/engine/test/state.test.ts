import { expect, it } from 'vitest';
import { sensitiveStringsOfState, unwrapState, wrapState } from '#engine';
import { parseCompleteState, parseState, writeState } from '#tfstate';

const index = (value: unknown, type: string) => ({ type: 'index', value: { value, type } });
const attribute = (value: string) => ({ type: 'get_attr', value });

const TEXT = JSON.stringify({
  version: 4,
  terraform_version: '9.0.0',
  serial: 3,
  lineage: 'l',
  from_the_future: true,
  outputs: { key: { value: ['in-output'], type: ['list', 'string'], sensitive: true } },
  resources: [
    {
      mode: 'managed',
      type: 'aws_vpc',
      name: 'a',
      provider: 'provider["registry.terraform.io/hashicorp/aws"].east',
      instances: [
        {
          attributes: {
            big: 'BIG',
            users: [{ name: 'open', password: 'in-list' }],
            input: { value: { k: 'in-dynamic' }, type: ['map', 'string'] },
          },
          sensitive_attributes: [
            [attribute('users'), index(0, 'number'), attribute('password')],
            [attribute('input'), index('k', 'string')],
          ],
          dependencies: ['module.component.null_resource.b'],
        },
      ],
    },
    {
      module: 'module.component',
      mode: 'managed',
      type: 'null_resource',
      name: 'b',
      provider: 'module.component.provider["registry.terraform.io/hashicorp/null"]',
      instances: [],
    },
  ],
  check_results: [{ config_addr: 'check.c', objects: [{ object_addr: 'check.c', status: 'pass' }] }],
}).replace('"BIG"', '{"__proto__":9007199254740993.10}');

it('unwraps a wrapped state to what it was, though its module has a "component" of its own', () => {
  const inputs = { kind: 'number', value: '9007199254740993' } as const;
  const wrapped = wrapState(parseState(TEXT), { engine: 'terraform', providerSources: [], inputs });
  expect(wrapped.resources?.map(({ module }) => module)).toEqual([
    'module.component',
    'module.component.module.component',
  ]);
  expect(wrapped.check_results?.[0]?.objects?.[0]?.object_addr).toBe('module.component.check.c');

  const unwrapped = unwrapState(parseState(writeState(wrapped)));
  expect(writeState(unwrapped.plain).replace(/\s/g, '')).toBe(TEXT);
  expect(unwrapped.inputs).toEqual(inputs);
});

it("moves providers to the engine's own registry, unless the configuration names the other", () => {
  const providerSources = ['hashicorp/aws', 'registry.terraform.io/hashicorp/null'];
  const { resources } = wrapState(parseState(TEXT), { engine: 'opentofu', providerSources });
  expect(resources?.map(({ provider }) => provider)).toEqual([
    'provider["registry.opentofu.org/hashicorp/aws"].east',
    'module.component.module.component.provider["registry.terraform.io/hashicorp/null"]',
  ]);
});

it('finds the strings at sensitive paths', () => {
  expect(sensitiveStringsOfState(parseState(TEXT), { schemaOf: () => undefined })).toEqual([
    'in-output',
    'in-list',
    'in-dynamic',
  ]);
});

it.each(['', TEXT.slice(0, -1), '{}', 'null', '{"version":3,"serial":1,"lineage":"l"}'])(
  'takes no incomplete or foreign text for a state (%#)',
  (text) => expect(parseCompleteState(text)).toBeUndefined(),
);
