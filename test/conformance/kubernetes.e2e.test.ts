import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { startKubernetes } from '../support/kubernetes.js';
import { applied, approve, changesOf, errorsOf, useDaemon } from '../support/stacks.js';

const CASE = path.join(import.meta.dirname, 'kubernetes', 'custom-resource-beside-definition');
const read = (name: string) => readFileSync(path.join(CASE, name), 'utf8');
const [created, destroyed] = JSON.parse(read('case.json')).steps.map((step) => step.expect);

const daemon = useDaemon();
const cluster = await startKubernetes();
afterAll(() => cluster.stop());

/** The case's stack, in an API group of its own so that tests can share the server. */
function stackIn(group: string) {
  return {
    'main.tfcomponent.hcl': read('1/main.tfcomponent.hcl'),
    'main.tfdeploy.hcl': `deployment "test" {\n inputs = { host = "${cluster.url}", token = "${cluster.token}" }\n}`,
    'both/main.tf': read('1/both/main.tf').replaceAll('both.test', group),
  };
}

/** The same, with the resource in a second component. */
function splitStackIn(group: string) {
  const files = stackIn(group);
  const [definition, resource] = files['both/main.tf'].split(/(?=resource "kubernetes_manifest" "widget")/);
  const second = `component "widget" {
    source     = "./widget"
    providers  = { kubernetes = provider.kubernetes.this }
    depends_on = [component.both]
  }`;
  return {
    ...files,
    'main.tfcomponent.hcl': files['main.tfcomponent.hcl'] + second,
    'both/main.tf': definition!,
    'widget/main.tf': resource!.replace(/depends_on.*/, ''),
  };
}

function labelled(files: Record<string, string>) {
  const label = (text: string) => text.replace('name = "one"', 'name = "one", labels = { size = "large" }');
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [name, label(text)]));
}

// Each start of the provider reads the cluster's whole schema, so only the case itself runs on both engines.
describe('a custom resource', () => {
  it.concurrent.each([
    ['beside its definition', 'terraform', stackIn, 'component.both'],
    ['beside its definition', 'opentofu', stackIn, 'component.both'],
    ['in a later component', 'terraform', splitStackIn, 'component.widget'],
  ] as const)('%s waits a round on %s, and is changed and destroyed in one', async (_, engine, filesIn, component) => {
    const group = `${engine}.${component}.test`;
    const widget = () => cluster.read(`/apis/${group}/v1/widgets/one`);
    const changesIn = ({ changes }) => changes.map((each) => each.replace(/\S+(?= \S+widget )/, component));
    const [stack, files] = [await daemon.stack({ engine }), filesIn(group)];

    const first = await stack.run(files);
    expect(errorsOf(first)).toEqual([]);
    expect((await stack.client.plan(first.id, 1)).deferred).toMatchObject([
      { component, resources: [{ address: 'kubernetes_manifest.widget', reason: 'its provider cannot plan it yet' }] },
    ]);
    const run = applied(await approve(stack.client, await approve(stack.client, first)));
    expect([run.rounds, changesOf(run)]).toEqual([created.rounds, changesIn(created)]);

    const changed = applied(await stack.apply(labelled(files)));
    // The provider replaces a resource without a schema when its shape changes.
    expect([changed.rounds, changesOf(changed)]).toEqual([
      1,
      [`${component} kubernetes_manifest.widget delete,create`],
    ]);
    expect(JSON.parse((await widget()).text).metadata.labels).toEqual({ size: 'large' });

    const removal = applied(await stack.destroy(labelled(files)));
    expect([removal.rounds, changesOf(removal)]).toEqual([destroyed.rounds, changesIn(destroyed)]);
    expect((await widget()).status).toBe(404);
  });

  it.concurrent('waits for a definition that is another instance of the same block', async () => {
    const files = stackIn('instances.test');
    const [kind, widget] = files['both/main.tf'].match(/(?<=manifest = )\{.*?\n {2}\}/gs)!;
    const module = `locals {\n manifests = { kind = ${kind}, widget = ${widget} }\n}
      resource "kubernetes_manifest" "all" {
        for_each = toset(keys(local.manifests))
        manifest = local.manifests[each.key]
      }
      output "name" { value = kubernetes_manifest.all["widget"].manifest.metadata.name }`;
    const run = applied(await (await daemon.stack({ engine: 'opentofu' })).apply({ ...files, 'both/main.tf': module }));
    expect([run.rounds, changesOf(run).length]).toEqual([2, 2]);
  });
});

it.concurrent("fails, with the provider's warning, if nothing defines the kind", async () => {
  const run = await (
    await daemon.stack()
  ).apply({
    ...splitStackIn('undefined.test'),
    'both/main.tf': 'terraform {\n required_providers {\n kubernetes = { source = "hashicorp/kubernetes" }\n}\n}',
  });
  expect(errorsOf(run)).toMatchObject([
    { summary: 'No progress is possible', detail: expect.stringContaining('kubernetes_manifest.widget') },
  ]);
  expect(JSON.stringify(run.diagnostics)).toContain('CRD may not be installed');
});

describe('with the gateway off', () => {
  const direct = useDaemon({ args: ['--gateway', 'off'] });

  it('says that a deferral needs it', async () => {
    const run = await (await direct.stack()).apply(stackIn('direct.test'));
    expect(errorsOf(run).map(({ summary }) => summary)).toContain('Deferring a resource needs the provider gateway');
  });
});
