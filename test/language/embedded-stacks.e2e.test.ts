import { describe, expect, it } from 'vitest';
import { enginesSampledBy } from '../support/samples.js';
import { applied, changesOf, refusal, useSharedDaemon } from '../support/stacks.js';
import { ECHO, echo, output, removed, requiring, stackOf, variable } from './snippets.js';

const daemon = useSharedDaemon();

const regions = (keys: string[], more = '') =>
  stackOf(
    `${echo('base')}
    stack "region" {
      for_each = toset(${JSON.stringify(keys)})
      source   = "./region"
      inputs   = { name = "\${each.key}-\${component.base.id}" }
    }
    ${output('names', '{ for key, region in stack.region : key => region.names }', 'map(list(string))')}${more}`,
    {
      'region/main.tfcomponent.hcl': `${variable('name')}
        stack "zone" {
          for_each = toset(["1", "2"])
          source   = "./zone"
          inputs   = { name = "\${var.name}-\${each.key}" }
        }
        ${output('names', '[for zone in stack.zone : zone.name]', 'list(string)')}`,
      'region/zone/main.tfcomponent.hcl':
        variable('name') + echo('app', 'var.name') + output('name', 'component.app.value'),
      'region/zone/echo/main.tf': ECHO,
    },
  );
const deleted = (region: string, zone: string) =>
  `stack.region["${region}"].stack.zone["${zone}"].component.app terraform_data.this delete`;

describe.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it.concurrent('passes unknown values through nested stacks, and removes one stack as a whole', async () => {
    const stack = await daemon.stack({ engine });
    expect(applied(await stack.apply(regions(['eu', 'us'])))).toMatchObject({ rounds: 1, changes: { length: 5 } });
    const { id } = (await stack.state('component.base')).resources[0].instances[0].attributes;
    expect(await stack.outputs()).toEqual({
      names: { eu: [`eu-${id}-1`, `eu-${id}-2`], us: [`us-${id}-1`, `us-${id}-2`] },
    });

    expect(await refusal(stack.apply(regions(['eu'])))).toMatchObject([
      { summary: 'Unclaimed component instance' },
      { summary: 'Unclaimed component instance' },
    ]);
    const run = applied(await stack.apply(regions(['eu'], removed('stack.region["us"]', '', './region'))));
    expect(changesOf(run)).toEqual([deleted('us', '1'), deleted('us', '2')]);

    const destroyed = applied(await stack.destroy(regions([])));
    expect((await stack.jobs(destroyed, 'apply')).at(-1)).toBe('component.base');
    expect(changesOf(destroyed)).toHaveLength(3);
  });

  it.concurrent('hands providers to an embedded stack, and gives a module two of them by alias', async () => {
    const stack = await daemon.stack({ engine });
    const files = stackOf(
      `${requiring('random')}
      provider "random" "each" { for_each = toset(["left", "right"]) }
      stack "inner" {
        source = "./inner"
        inputs = { pair = provider.random.each }
      }`,
      {
        'inner/main.tfcomponent.hcl': `${requiring('random')}
          variable "pair" { type = map(providerconfig(random)) }
          component "pets" {
            source    = "./pets"
            providers = { random = var.pair["left"], random.other = var.pair["right"] }
          }`,
        'inner/pets/main.tf': `
          terraform {
            required_providers {
              random = { source = "hashicorp/random", configuration_aliases = [random.other] }
            }
          }
          resource "random_pet" "left" {}
          resource "random_pet" "right" { provider = random.other }`,
      },
    );
    applied(await stack.apply(files));
    const { resources } = await stack.state('stack.inner.component.pets');
    expect(resources.map(({ provider }) => provider.replace(/.*\]/, ''))).toEqual(['', '.other']);
    expect(changesOf(applied(await stack.destroy(files)))).toHaveLength(2);
  });
});

it.concurrent('forgets one component of an embedded stack, and leaves the rest', async () => {
  const stack = await daemon.stack();
  const files = (inner: string, outer = '') =>
    stackOf(`stack "inner" { source = "./inner" }\n${outer}`, {
      'inner/main.tfcomponent.hcl': inner,
      'inner/echo/main.tf': ECHO,
    });
  applied(await stack.apply(files(echo('a') + echo('b'))));
  const forget = removed('stack.inner.component.b', 'lifecycle { destroy = false }');
  expect(changesOf(applied(await stack.apply(files(echo('a'), forget))))).toEqual([
    'stack.inner.component.b terraform_data.this forget',
  ]);
});

it.concurrent("checks an embedded stack's validation rules, and blames the rule", async () => {
  const stack = await daemon.stack();
  const rule = 'validation {\n condition = length(var.name) > 3\n error_message = "${var.name} is too short."\n}';
  const files = stackOf('stack "inner" {\n source = "./inner"\n inputs = { name = lower("AB") }\n}', {
    'inner/main.tfcomponent.hcl': variable('name', rule),
  });
  expect(await refusal(stack.apply(files))).toMatchObject([
    { detail: expect.stringContaining('ab is too short.'), range: { filename: 'inner/main.tfcomponent.hcl' } },
  ]);
});

it.concurrent('refuses two removed blocks that disagree about one instance', async () => {
  const stack = await daemon.stack();
  applied(await stack.apply(stackOf(echo('a', '1', 'for_each = toset(["x"])'))));
  const both =
    removed('component.a[lower("X")]', 'lifecycle { destroy = false }') +
    removed('component.a[each.key]', 'for_each = toset(["x"])');
  expect(await refusal(stack.apply(stackOf(both)))).toMatchObject([{ summary: 'Instance is removed twice' }]);
});

it.concurrent('refuses more instances than the limit before it plans any', async () => {
  const stack = await daemon.stack();
  const keys = 'for_each = toset([for pair in setproduct(range(100), range(51)) : join("-", pair)])';
  const run = await stack.plan(stackOf(echo('a', '1', keys)));
  expect(run.diagnostics).toMatchObject([{ summary: 'Too many component instances' }]);
  expect(await stack.jobs(run, 'plan')).toEqual([]);
});
