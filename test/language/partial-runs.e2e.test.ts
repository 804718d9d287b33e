import { expect, it } from 'vitest';
import type { Run } from '#contracts';
import { collect } from '../support/cli.js';
import { applied, approve, changesOf, errorsOf, settled, useSharedDaemon } from '../support/stacks.js';
import { ECHO, echo, output, requiring, stackOf, variable } from './snippets.js';

/** With the default, each kind of edit is made once. */
const STEPS = Number(process.env.STACKD_TEST_EDIT_STEPS ?? 7);
const SEED = Number(process.env.STACKD_TEST_EDIT_SEED ?? 1);

const daemon = useSharedDaemon();

const EDITS = [
  'module',
  'child module',
  'shared file',
  'computed path',
  'file of the stack',
  'template',
  'upstream output',
  'input',
  'stable variable',
  'unread file',
] as const;
/** No ephemeral value or package can change what a plan holds, so these edits make it fail. Each is undone after its step. */
const BREAKAGES = ['lock file', 'ephemeral variable', 'ephemeral constant'] as const;

type Versions = Partial<Record<(typeof EDITS | typeof BREAKAGES)[number], number>>;

const holding = (input: string, more = '') => `
  variable "value" { default = null }
  resource "terraform_data" "this" { input = [var.value, ${input}] }
  ${more}`;

const component = (name: string, inputs: string, more = '') =>
  `component "${name}" {\nsource = "./${name}"\ninputs = { ${inputs} }\n${more}\n}\n`;

function filesOf(versions: Versions) {
  const at = (edit: keyof Versions) => `v${versions[edit] ?? 0}`;
  const ephemeral = (name: string) => variable(name, 'ephemeral = true');
  const checked = (name: string) =>
    variable(name, `ephemeral = true\nvalidation {\ncondition = var.${name} == "v0"\nerror_message = "No."\n}`);
  const hashes = versions['lock file'] ? `hashes = ["h1:${'A'.repeat(43)}="]` : '';
  return {
    '.terraform.lock.hcl': `provider "registry.terraform.io/hashicorp/null" {\nversion = "3.3.0"\n${hashes}\n}\n`,
    'main.tfcomponent.hcl': [
      `${requiring('null')}provider "null" "this" {}\n`,
      variable('input') + variable('stable') + ephemeral('secret') + ephemeral('constant'),
      component('base', 'value = var.stable'),
      component('reader', 'value = component.base.out, secret = var.secret'),
      component('computed', 'value = "computed", constant = var.constant'),
      component('locked', 'value = [var.input, file("stack.txt")]', 'providers = { null = provider.null.this }'),
    ].join(''),
    'main.tfdeploy.hcl': `
      store "varset" "edits" {
        name     = "edits"
        category = "terraform"
      }
      deployment "test" {
        inputs = {
          input    = "${at('input')}"
          stable   = store.varset.edits.stable.stable
          secret   = store.varset.edits.secret
          constant = "${at('ephemeral constant')}"
        }
      }`,
    'base/main.tf': holding(
      `"${at('module')}"`,
      `output "out" {\nvalue = "${at('upstream output')}"\nsensitive = true\n}`,
    ),
    'reader/main.tf': holding('file("${path.module}/../shared/x.txt")', checked('secret')),
    'computed/main.tf': holding(
      'file("${path.module}/../shared/${var.value}.txt")',
      `${checked('constant')}module "child" { source = "../child" }`,
    ),
    'child/main.tf': holding(`"${at('child module')}"`),
    'locked/main.tf': holding('templatefile("${path.module}/page.tftpl", {})', 'resource "null_resource" "this" {}'),
    'locked/page.tftpl': at('template'),
    'shared/x.txt': at('shared file'),
    'shared/computed.txt': at('computed path'),
    'stack.txt': at('file of the stack'),
    'README.md': at('unread file'),
  };
}

/** Park and Miller's generator. */
function shuffler(seed: number) {
  const next = () => (seed = (seed * 48_271) % 2_147_483_647);
  return <Item>(items: readonly Item[]) =>
    items
      .map((item) => ({ item, place: next() }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
}

/** Edits that meet in one component would hide each other, so these are paired only with those of another. */
const TARGETS: Record<(typeof EDITS)[number], string[]> = {
  module: ['base'],
  'stable variable': ['base'],
  'upstream output': ['base', 'reader'],
  'shared file': ['reader'],
  'child module': ['computed'],
  'computed path': ['computed'],
  'file of the stack': ['locked'],
  template: ['locked'],
  input: ['locked'],
  'unread file': [],
};

function* steps(shuffled: ReturnType<typeof shuffler>): Generator<(keyof Versions)[], never> {
  for (;;) {
    const groups: (typeof EDITS)[number][][] = [[], [], [], []];
    for (const edit of shuffled(EDITS)) {
      const isApart = (other: typeof edit) => !TARGETS[other].some((target) => TARGETS[edit].includes(target));
      shuffled(groups)
        .find((group) => group.every(isApart))!
        .push(edit);
    }
    yield* shuffled([...groups, ...BREAKAGES.map((edit) => [edit])]);
  }
}

function findingsOf(run: Run) {
  const components = run.components.filter(({ status }) => status !== 'unchanged');
  return { changes: changesOf(run), components: components.map(({ component: name, status }) => `${name} ${status}`) };
}

it(
  `finds the same changes as a full plan, over ${STEPS} steps of seed ${SEED}`,
  { timeout: 120_000 + STEPS * 30_000 },
  async () => {
    const stack = await daemon.stack();
    const { client } = stack;
    await client.createVariableSet({ name: 'edits', readers: [stack.name] });
    const set = (key: string, version = 0) =>
      client.setVariable({ set: 'edits', category: 'terraform', key }, { value: `v${version}` });
    await Promise.all([set('stable'), set('secret')]);
    const versions: Versions = {};
    applied(await stack.apply(filesOf(versions)));

    const sequence = steps(shuffler(SEED));
    let omitted = 0;
    for (let step = 1; step <= STEPS; step++) {
      const edits = sequence.next().value;
      for (const edit of edits) versions[edit] = step;
      if (edits.includes('stable variable')) await set('stable', step);
      if (edits.includes('ephemeral variable')) await set('secret', step);

      const files = filesOf(versions);
      const quick = await stack.run(files, { changedOnly: true });
      const full = await stack.plan(files);
      expect(findingsOf(quick), `step ${step}: ${edits.join(', ')}`).toEqual(findingsOf(full));
      omitted += full.components.length - quick.components.length;

      const breakage = BREAKAGES.find((edit) => edits.includes(edit));
      expect(full.status).toBe(breakage ? 'failed' : 'planned');
      if (quick.status === 'awaiting_approval') applied(await approve(client, quick));
      if (breakage) delete versions[breakage];
      if (breakage === 'ephemeral variable') {
        await set('secret');
        // Setting it back is a change too, which would hide the next edit.
        applied(await stack.run(filesOf(versions), { changedOnly: true }));
      }
    }
    expect(omitted).toBeGreaterThanOrEqual(STEPS / 2);
  },
);

it('fixes one component beside a broken one, and destroys a part', async () => {
  const [stack, downstream] = await Promise.all([daemon.stack(), daemon.stack()]);
  const { client } = stack;
  const files = (version: string, network = ECHO) =>
    stackOf(
      echo('network', `"network-${version}"`).replace('./echo', './network') +
        echo('app', `"\${component.network.value} app-${version}"`) +
        output('network', 'component.network.value') +
        output('app', 'component.app.value'),
      {
        'network/main.tf': network,
        'main.tfdeploy.hcl': 'deployment "test" {}\npublish_output "app" { value = deployment.test.app }',
      },
    );
  applied(await stack.apply(files('1')));
  await daemon.dev.cli(['stack', 'grant', stack.name, downstream.name]);
  const reader = stackOf('', {
    'main.tfdeploy.hcl': `
      upstream_input "source" {
        type   = "stack"
        source = "example.com/default/default/${stack.name}"
      }
      deployment "test" {}`,
  });
  applied(await downstream.apply({ ...reader, 'main.tfcomponent.hcl': echo('a') + echo('b') }));
  const partialReader = { ...reader, 'main.tfcomponent.hcl': echo('a', '"fixed"') + echo('b') };
  applied(await downstream.run(partialReader, { include: ['component.a'], autoApprove: true }));

  const broken = files('2', `${ECHO}locals { broken = tonumber("x") }`);
  expect((await stack.plan(broken)).status).toBe('failed');
  const fix = applied(await stack.run(broken, { exclude: ['component.network'], autoApprove: true }));
  expect(changesOf(fix)).toEqual(['component.app terraform_data.this update']);
  expect(await stack.outputs()).toEqual({ app: 'network-1 app-2', network: 'network-1' });
  const [triggered] = await collect(client.runs(downstream.name));
  expect(await settled(client, triggered!)).toMatchObject({
    status: 'cancelled',
    reason: expect.stringContaining('would undo'),
  });

  const destroy = (component: string) =>
    stack.run(broken, { operation: 'destroy', include: [component], autoApprove: true });
  expect(errorsOf(await destroy('component.network'))).toMatchObject([{ summary: 'A dependant would be stranded' }]);
  const destroyed = applied(await destroy('component.app'));
  expect((await client.plan(destroyed.id, 1)).published).toMatchObject([{ name: 'app', diff: { action: 'delete' } }]);
  expect(await stack.outputs()).toEqual({ network: 'network-1' });
});
