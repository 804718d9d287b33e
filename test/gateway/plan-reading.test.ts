import { rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { changesOnlyKnownOwnOutputs, identifyEngine, readChanges, sensitiveStringsOfPlan, viewOfPlan } from '#engine';
import { tools } from '../support/tools.js';
import { plannedModule } from './support/planned-module.js';
import { probeSettings } from './support/probes.js';

const paths = process.env.COMPARE_ENGINE ? [process.env.COMPARE_ENGINE] : [tools.terraform, tools.tofu];
const engines = await Promise.all(paths.map(identifyEngine));

/** Expects the plan file to give all that `show` does. */
async function compared({ read, show }) {
  const [ours, theirs] = [read(), await show()].map((plan) => {
    const view = viewOfPlan(plan);
    const secrets = sensitiveStringsOfPlan(plan).toSorted();
    return { ...view, secrets, onlyOwnOutputs: changesOnlyKnownOwnOutputs(plan, view) };
  });
  expect(ours).toEqual(theirs);
  return ours!;
}

/** Without the plan's own marks, as for a state that is older than a provider's flag. */
function unmarked(planned) {
  for (const { change } of planned.archive.plan.resources) change.sensitiveAfter = [];
  return planned;
}

const distinct = (items: unknown[]) => [...new Set(items.filter(Boolean).map(String))].toSorted();

const values = (n: number) => `
  resource "terraform_data" "replaced" { triggers_replace = { list = [${n}] } }
  resource "terraform_data" "values" {
    input = {
      numbers  = [0.1, -${n}, 1e30, 900719925474099${n}]
      texts    = ["\\uFEFFmark", "日本語 ${n}", "", "12", true, null]
      keys     = tomap({ "1" = "a", "a.b" = "c${n}", "constructor" = "d" })
      empty    = [[], {}, toset([])]
      late     = [terraform_data.replaced.id, { id = terraform_data.replaced.id }]
      hidden   = [1, sensitive("in-a-list-${n}"), { deep = sensitive(["deep-secret"]) }]
      in_map   = tomap({ "0" = sensitive("in-a-map-${n}"), open = "seen" })
      in_set   = toset([sensitive("in-a-set-${n}"), "beside-it"])
    }
  }
  resource "terraform_data" "first" {
    lifecycle {
      create_before_destroy = true
      replace_triggered_by  = [terraform_data.replaced]
    }
  }
  resource "terraform_data" "alone" { triggers_replace = ${n} }
  resource "terraform_data" "counted" { count = ${13 - n} }
  resource "terraform_data" "keyed" { for_each = toset(["a", "a b", "B", "x.y[\\"${n}\\"]"]) }
  module "child" {
    source   = "./child"
    for_each = toset(["b", "${n}"])
  }
  output "same" { value = 1 }
  output "only_${n}" { value = { n = ${n}, id = terraform_data.replaced.id } }
  output "nulled" { value = ${n === 1 ? '"set"' : 'null'} }
  output "secret" {
    value     = "output-${n}"
    sensitive = ${n === 1}
  }`;

const WILL_GO = ['gone', 'old', 'forgotten'].map((name) => `resource "terraform_data" "${name}" {}`).join('\n');
const GONE = `
  resource "terraform_data" "late" {
    input = [toset(["a", terraform_data.replaced.id]), sensitive(terraform_data.replaced.id), sensitive(null)]
  }
  resource "terraform_data" "numbers" { input = [1 / 3, 1.5e-9, pow(2, 64), pow(2, 0.5), 0.25] }
  resource "terraform_data" "new" {}
  moved {
    from = terraform_data.old
    to   = terraform_data.new
  }
  removed {
    from = terraform_data.forgotten
    lifecycle { destroy = false }
  }`;

const real = (n: number, name = 'kept') => `
  resource "random_password" "it" { length = ${10 + n} }
  resource "random_id" "${name}" { byte_length = 2 }
  resource "local_file" "it" {
    filename = "file"
    content  = "text"
  }
  data "local_file" "later" {
    filename   = "main.tf"
    depends_on = [random_password.it]
  }`;

const login = (name: string) => `{\n user = "${name}"\n password = "password-of-${name}"\n}`;
const nest = (body: string) => `
  terraform {
    required_providers { probe = { source = "registry.terraform.io/acme/probe" } }
  }
  resource "probe_nest" "it" {\n${body}\n}`;

describe.each(engines)('a plan of $name $version, read from its file', (engine) => {
  it('has the actions, order and values that show gives', async () => {
    const { plan, apply } = await plannedModule(engine);
    await compared(await plan(`${values(1)}\n${WILL_GO}`));
    await apply();

    const { resources, secrets } = await compared(await plan(values(3) + GONE));
    expect(distinct(resources.map(({ actions }) => actions)).join(' ')).toBe(
      'create create,delete delete delete,create forget no-op update',
    );
    expect(distinct(resources.map(({ reason }) => reason)).length).toBeGreaterThanOrEqual(5);
    expect(secrets).toEqual(expect.arrayContaining(['in-a-list-1', 'in-a-map-3', 'in-a-set-3', 'output-1']));
    expect((await compared(await plan(values(1), 'destroy'))).resources).toHaveLength(25);
  });

  it('has the sensitive attributes, drift, reads and imports of real providers', async () => {
    const { root, plan, apply } = await plannedModule(engine, ['hashicorp/random', 'hashicorp/local']);
    await plan(real(1));
    await apply();
    rmSync(path.join(root, 'file'));

    const imported =
      'resource "random_id" "found" { byte_length = 4 }\nimport {\n to = random_id.found\n id = "p-9hUg"\n}';
    const changed = await compared(await plan(`${real(2)}\n${imported}`));
    expect(changed.resources).toMatchObject([
      { actions: ['read'] },
      { actions: ['create'] },
      { importing: { id: 'p-9hUg' } },
      { reason: 'replace_because_cannot_update' },
    ]);
    expect(changed.secrets).toHaveLength(2);

    const moved = `${real(1, 'moved')}\nmoved {\n from = random_id.kept\n to = random_id.moved\n}`;
    expect(await compared(await plan(moved, 'refresh-only'))).toMatchObject({
      drift: [{ address: 'local_file.it' }],
      resources: [{ movedFrom: 'random_id.kept' }],
    });
  });

  it('has the sensitive attributes within nested ones, by the schema alone unless in a set', async () => {
    const { providerMirror } = await probeSettings();
    const { plan } = await plannedModule(engine, ['registry.terraform.io/acme/probe'], providerMirror);
    const body = `single = ${login('a')}\n list = [${login('b')}]\n map = { key = ${login('c')} }
      single_block ${login('d')}\n list_block ${login('e')}\n map_block "key" ${login('f')}`;
    const { resources, secrets } = await compared(unmarked(await plan(nest(body))));
    expect(secrets).toHaveLength(6);
    expect(JSON.stringify(resources)).not.toContain('password-of');

    const inSet = await plan(nest(`set = [${login('g')}]\n set_block ${login('h')}`));
    await compared(inSet);
    expect(unmarked(inSet).read).toThrow('A part of a set is sensitive');
  });

  it('is left to the engine if that is a later release, or the gateway does not serve the provider', async () => {
    const { plan } = await plannedModule(engine, ['hashicorp/random']);
    const { archive } = await plan('resource "random_pet" "it" {}');
    const none = { schemaOf: () => undefined };
    expect(() => readChanges(archive, engine, none)).toThrow('The schema of random_pet is not known');
    expect(() => readChanges(archive, { ...engine, version: '1.99.0' }, none)).toThrow('too new');
  });
});
