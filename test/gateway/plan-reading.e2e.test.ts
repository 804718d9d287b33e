import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import {
  changesOnlyKnownOwnOutputs,
  identifyEngine,
  readChanges,
  readPlanFile,
  sensitiveStringsOfPlan,
  viewOfPlan,
} from '#engine';
import { tools } from '../support/tools.js';
import { plannedModule } from './support/planned-module.js';
import { probeSettings } from './support/probes.js';

const paths = process.env.COMPARE_ENGINE ? [process.env.COMPARE_ENGINE] : [tools.terraform, tools.tofu];
const engines = await Promise.all(paths.map(identifyEngine));

/** Expects the plan file to give all that `show` does. */
async function compared({ read, show, schemas, unlistedWork }) {
  const [ours, theirs] = [read(), await show()].map((plan) => {
    const view = viewOfPlan(plan, schemas);
    const secrets = sensitiveStringsOfPlan(plan).toSorted();
    expect(unlistedWork(plan).unrecognized).toEqual([]);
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

const logs = (label: string, when = 'create') =>
  `provisioner "local-exec" {\n when = ${when}\n command = "echo ${label} >> log"\n}\n`;
const provisioned = (name: string, n: number, more = '') => `
  resource "terraform_data" "${name}" {
    triggers_replace = ${n}
    ${more}
    ${logs(`${name}-made`)}${logs(`${name}-gone`, 'destroy')}
  }`;
const withProvisioners = (n: number) => `
  ${provisioned('replaced', n)}
  ${provisioned('first', n, 'lifecycle { create_before_destroy = true }')}
  ${provisioned('counted', 0, `count = ${4 - n}`)}
  ${provisioned('updated', 0, `input = ${n}`)}
  ${provisioned('overridden', n)}
  module "child" {
    source   = "./child"
    for_each = toset(["a.b", "${n}"])
  }
  ${n === 1 ? 'resource "terraform_data" "old" {}' : `removed {\n from = terraform_data.old\n lifecycle { destroy = true }\n ${logs('old-gone', 'destroy')}}`}`;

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

  it('has the provisioners that its apply runs, and no others', async () => {
    const { root, stateFile, plan, apply } = await plannedModule(engine);
    const write = (name: string, text: string) => writeFileSync(path.join(root, name), text);
    write('a_override.tf', `resource "terraform_data" "overridden" {\n${logs('override')}}`);
    write('b_override.tf', 'resource "terraform_data" "overridden" { input = "not a provisioner" }');
    write('twin.tf', `resource "terraform_data" "twin" {\n${logs('tf')}}`);
    write('twin.tofu', `resource "terraform_data" "twin" {\n${logs('tofu')}}`);
    const inJson = ['create', 'destroy'].map((when) => ({
      'local-exec': { when, command: `echo json-${when} >> log` },
    }));
    const json = {
      variable: { v: { default: '${' } },
      resource: { terraform_data: { json: { provisioner: inJson } } },
    };
    write('child/more.tf.json', JSON.stringify(json).replace('provisioner', '\\u0070rovisioner'));

    async function listedAndRun(...args: Parameters<typeof plan>) {
      const planned = await plan(...args);
      const { provisioners, unrecognized } = planned.unlistedWork(planned.read());
      write('log', '');
      await apply();
      const labels = provisioners.flatMap((each) => each.resources.map(() => each.arguments[0]!.source.split(' ')[1]!));
      expect(labels.toSorted()).toEqual(readFileSync(path.join(root, 'log'), 'utf8').trim().split('\n').toSorted());
      expect(unrecognized).toEqual([]);
      return provisioners;
    }
    await listedAndRun(withProvisioners(1));
    const state = readFileSync(stateFile, 'utf8');
    writeFileSync(stateFile, state.replace('"index_key": 0,', '$& "status": "tainted",'));
    expect(await listedAndRun(withProvisioners(2))).toContainEqual({
      type: 'local-exec',
      when: 'destroy',
      resources: ['module.child["1"].terraform_data.json'],
      filename: 'child/more.tf.json',
      line: 1,
      arguments: [{ name: 'command', source: '"echo json-destroy >> log"' }],
    });
    await listedAndRun(withProvisioners(2), 'destroy');
  });

  it('names whatever it holds that is not known, and is refused if it unpacks to too much', async () => {
    const { plan } = await plannedModule(engine);
    const { zip, read } = await plan('resource "terraform_data" "it" {}');
    const members = unzipSync(zip);
    const FIELD_40 = Buffer.from([0xc2, 0x02, 1, 0]);
    const later = readPlanFile(
      zipSync({ ...members, tfplan: Buffer.concat([members.tfplan!, FIELD_40]), hooks: FIELD_40 }),
    );
    expect(() => readChanges(later.archive, engine, { schemaOf: () => undefined })).toThrow('is not known');
    expect(later.unlistedWork({ ...read(), scripts: ['rm'], nothing: [] } as object).unrecognized).toEqual([
      '"hooks" in the plan file',
      'field 40 of "Plan" in the plan file',
      '"scripts" in the engine\'s JSON plan',
    ]);

    const UNPACKED_SIZE = 24;
    const huge = Buffer.from(zipSync(members, { level: 0 }));
    huge.writeUInt32LE(2 ** 30, huge.indexOf('PK\x01\x02') + UNPACKED_SIZE);
    expect(() => readPlanFile(huge)).toThrow(`With "tfplan", the engine's plan file unpacks to more than 512 MiB`);
  });

  it('is left to the engine if that is a later release, or the gateway does not serve the provider', async () => {
    const { plan } = await plannedModule(engine, ['hashicorp/random']);
    const { archive } = await plan('resource "random_pet" "it" {}');
    const none = { schemaOf: () => undefined };
    expect(() => readChanges(archive, engine, none)).toThrow('The schema of random_pet is not known');
    expect(() => readChanges(archive, { ...engine, version: '1.99.0' }, none)).toThrow('too new');
  });
});
