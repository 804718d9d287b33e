import { describe, expect, it } from 'vitest';
import type { Run } from '#contracts';
import { collect } from '../support/cli.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, changesOf, errorsOf, settled, type TestStack, useSharedDaemon } from '../support/stacks.js';
import { echo, output, stackOf } from './snippets.js';

const daemon = useSharedDaemon();

const data = (name: string, ...settings: string[]) =>
  `resource "terraform_data" "${name}" {\n${settings.join('\n')}\n}\n`;
const moved = (from: string, to: string) => `moved {\n from = terraform_data.${from}\n to = terraform_data.${to}\n}\n`;
const withModule = (text: string, more = '', files = {}) =>
  stackOf(`component "a" { source = "./a" }\n${more}`, { 'a/main.tf': text, ...files });

const SIZE = data('size', 'input = 2');
const COUNT = 'count = terraform_data.size.output';
const UNKNOWN_COUNT = 'its count is not known until apply';
const REMOVAL = 'its removal waits until all of the component can be planned';
const dependsOn = (address: string) => `it depends on ${address}, which is deferred`;

/** The changes and the deferred resources of a round, without `terraform_data.`. */
async function roundOf({ client }: TestStack, run: Run, round = 1) {
  expect(errorsOf(run)).toEqual([]);
  const { components, deferred } = await client.plan(run.id, round);
  const short = (text: string) => text.replaceAll('terraform_data.', '');
  const listed = deferred.flatMap(({ resources = [] }) => resources);
  return {
    changes: components.flatMap(({ resources }) =>
      resources.map((each) => short(`${each.address} ${each.actions.join()}`)),
    ),
    deferred: Object.fromEntries(listed.map(({ address, reason }) => [short(address), short(reason)])),
  };
}

describe.each(enginesSampledBy('terraform'))('on $name', ({ name: engine }) => {
  it.concurrent('applies what can be planned, and holds back deletions, outputs and dependants', async () => {
    const stack = await daemon.stack({ engine });
    const readers = echo('b', 'component.a.n') + output('n', 'component.b.value');
    const before =
      data('old') +
      data('forgotten') +
      data('first') +
      data('set', 'for_each = toset(["x", "y"])') +
      data('member', 'count = 1', 'input = terraform_data.old.id');
    applied(await stack.apply(withModule(`${before}output "n" { value = "before" }`, readers)));

    const after = `${SIZE}${data('member', COUNT)}${data('renamed')}${moved('first', 'renamed')}
      ${data('set', 'for_each = toset(["x", "z"])')}${data('reader', 'input = keys(terraform_data.set)')}
      ${data('none', 'count = 0')}
      removed {
        from = terraform_data.forgotten
        lifecycle { destroy = false }
      }
      module "child" {
        source = "../echo"
        value  = length(terraform_data.member)
      }
      output "n" { value = "after" }`;
    const first = await stack.run(withModule(after, readers));
    expect(await roundOf(stack, first)).toEqual({
      changes: ['renamed no-op', 'set["z"] create', 'size create'],
      deferred: {
        member: UNKNOWN_COUNT,
        'module.child.this': dependsOn('member'),
        old: REMOVAL,
        forgotten: REMOVAL,
        'set["y"]': REMOVAL,
        reader: dependsOn('set["y"]'),
      },
    });

    const second = await approve(stack.client, first);
    expect(await stack.jobs(second, 'apply')).toEqual(['component.a']);
    expect((await stack.state('component.a')).outputs.n.value).toBe('before');
    expect(await stack.outputs()).toEqual({ n: 'before' });
    expect((await roundOf(stack, second, 2)).changes).toEqual(
      expect.arrayContaining(['old delete', 'forgotten forget', 'set["y"] delete', 'member[1] create']),
    );

    const run = applied(await approve(stack.client, second));
    expect(await stack.outputs()).toEqual({ n: 'after' });
    const jobs = await collect(stack.client.jobs(run.id));
    const logs = await Promise.all(jobs.map(({ id }) => stack.client.log(id)));
    expect(JSON.stringify(logs)).toContain('terraform_data.size: Creating');
    expect(JSON.stringify([run, logs])).not.toMatch(/target|incomplete/i);
  });

  it.concurrent('defers an import, a module call and what waits for an upstream value, in a plan too', async () => {
    const stack = await daemon.stack({ engine });
    const module = `variable "id" {}
      ${SIZE}${data('found')}${data('each', 'for_each = toset([var.id])')}
      import {
        to = terraform_data.found
        id = terraform_data.size.id
      }
      module "many" {
        source = "../echo"
        ${COUNT}
      }`;
    const files = stackOf(`${echo('up')}component "a" {\n source = "./a"\n inputs = { id = component.up.id }\n}`, {
      'a/main.tf': module,
    });
    expect(await roundOf(stack, await stack.plan(files))).toEqual({
      changes: ['this create', 'size create'],
      deferred: {
        each: 'its for_each is not known until apply',
        found: 'what it imports is not known until apply',
        'module.many': UNKNOWN_COUNT,
        'module.many.this': dependsOn('module.many'),
      },
    });
    const run = applied(await stack.apply(files));
    expect([run.rounds, changesOf(run).length]).toEqual([2, 5]);
    const [second] = (await stack.client.plan(run.id, 2)).components;
    expect(second!.resources.filter(({ importing }) => importing)).toMatchObject([{ address: 'terraform_data.found' }]);
  });

  it.concurrent('reports a real error beside a deferral, and applies nothing', async () => {
    const stack = await daemon.stack({ engine });
    const check =
      'precondition {\n condition = terraform_data.size.input == 0\n error_message = "known only after apply"\n}';
    const run = await stack.apply(withModule(SIZE + data('member', COUNT) + data('bad', `lifecycle {\n${check}\n}`)));
    expect(errorsOf(run)).toMatchObject([{ summary: 'Resource precondition failed' }]);
    expect(await stack.jobs(run, 'apply')).toEqual([]);
  });

  it.concurrent('neither replaces what a deferred resource uses, nor leaves out a move', async () => {
    const stack = await daemon.stack({ engine });
    const size = (trigger: number) => data('size', 'input = 2', `triggers_replace = ${trigger}`);
    applied(await stack.apply(withModule(size(1) + data('member', 'count = 1', 'input = terraform_data.size.id'))));

    const [inUse] = errorsOf(await stack.apply(withModule(size(2) + data('member', COUNT))));
    expect(inUse!.detail).toContain('terraform_data.size: replacing it would delete what terraform_data.member[0]');

    const renamed = data('more', 'input = 1') + data('peer', 'count = terraform_data.more.output');
    const run = await stack.apply(withModule(size(1) + renamed + moved('member', 'peer')));
    expect(errorsOf(run)).toMatchObject([{ detail: expect.stringContaining('cannot leave a move out') }]);
    expect(JSON.stringify(run)).not.toMatch(/target/i);
  });

  it.concurrent('refreshes and destroys a component whose later rounds were discarded', async () => {
    const stack = await daemon.stack({ engine });
    const chain = data('member', COUNT, 'input = 1') + data('last', 'count = terraform_data.member[0].output');
    const files = withModule(`${SIZE}${chain}output "n" { value = length(terraform_data.last) }`);
    const second = await approve(stack.client, await stack.run(files));
    await stack.client.discard(second.id, {});
    const state = await stack.state('component.a');
    const refresh = applied(await stack.run(files, { refreshOnly: true, autoApprove: true }));
    expect(refresh.diagnostics).toMatchObject([{ severity: 'warning', summary: 'Only the resources were refreshed' }]);
    expect(await stack.state('component.a')).toEqual(state);
    expect(changesOf(applied(await stack.destroy(files)))).toEqual(['component.a terraform_data.size delete']);
  });
});

it.concurrent('finds drift in a component that is partly applied, and keeps its outputs', async () => {
  const stack = await daemon.stack();
  const file = 'resource "local_file" "this" {\n filename = "only-in-its-job"\n content = "a"\n}\n';
  const withFile = (module: string) =>
    stackOf(
      `required_providers { local = { source = "hashicorp/local" } }
      provider "local" "this" {}
      component "a" {
        source    = "./a"
        providers = { local = provider.local.this }
      }
      ${echo('b', 'component.a.n')}`,
      { 'a/main.tf': file + module },
    );
  applied(await stack.apply(withFile('output "n" { value = "before" }')));
  const chain = data('member', COUNT, 'input = 1') + data('last', 'count = terraform_data.member[0].output');
  const files = withFile(`${SIZE}${chain}output "n" { value = length(terraform_data.last) }`);
  await stack.client.discard((await approve(stack.client, await stack.run(files))).id, {});

  // A check reads with the configuration that was last applied whole, and a refresh with the one that it is given.
  const check = await settled(stack.client, (await stack.client.checkDrift(stack.name)).runs[0]!);
  const refresh = await stack.run(files, { refreshOnly: true });
  expect([check.diagnostics, refresh.diagnostics]).toMatchObject([
    [],
    [{ summary: 'Only the resources were refreshed' }],
  ]);
  for (const { id } of [check, refresh]) {
    const { components } = await stack.client.plan(id);
    expect(components[0]).toMatchObject({ drift: [{ address: 'local_file.this', actions: ['delete'] }], outputs: [] });
  }
  applied(await approve(stack.client, refresh));
  expect((await stack.state('component.a')).outputs.n.value).toBe('before');
});

it.concurrent('stops when a round would repeat the one before it', async () => {
  const stack = await daemon.stack();
  const run = await stack.apply(
    withModule(data('size', 'input = 2', 'triggers_replace = uuid()') + data('member', COUNT)),
  );
  expect([run.rounds, errorsOf(run)]).toMatchObject([3, [{ summary: 'No progress is possible' }]]);
});

it.concurrent(
  'conceals the value of a sensitive output in a partial plan, and names a resource written in JSON',
  async () => {
    const stack = await daemon.stack();
    const module = `${SIZE}${data('login', 'input = strrev("drowssap-a-ylerem")')}
    output "password" {
      value     = terraform_data.login.input
      sensitive = true
    }`;
    const json = JSON.stringify(
      { resource: { terraform_data: { other: {}, member: { count: '${terraform_data.size.output}' } } } },
      null,
      2,
    );
    const run = await stack.plan(withModule(module, '', { 'a/more.tf.json': json }));
    expect((await roundOf(stack, run)).deferred).toEqual({ member: UNKNOWN_COUNT });
    expect(JSON.stringify(await stack.client.plan(run.id, 1))).not.toContain('merely-a-password');
  },
);
