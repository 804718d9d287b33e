import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, changesOf, errorsOf, settled, useSharedDaemon } from '../support/stacks.js';
import { echo, output, removed, requiring, stackOf, variable } from './snippets.js';

const daemon = useSharedDaemon();

const check = (condition: string, reason = 'No.') => `check {\n condition = ${condition}\n reason = "${reason}"\n}\n`;
const withDeployments = (components: string, deployments: string, others = {}) =>
  stackOf(components, { 'main.tfdeploy.hcl': deployments, ...others });
const guarded = (components: string, ...rules: string[]) =>
  withDeployments(
    components,
    `${rules.map((rule, index) => `deployment_auto_approve "rule${index}" {\n${rule}}\n`).join('')}
    deployment_group "all" { auto_approve_checks = [${rules.map((_, index) => `deployment_auto_approve.rule${index}`).join()}] }
    deployment "test" { deployment_group = deployment_group.all }`,
  );

const withLocal = (module: string, rule = 'false', block = 'component "a" {') => ({
  ...guarded(
    `${requiring('local')}provider "local" "this" {}
    ${block}\n source = "./app"\n providers = { local = provider.local.this }\n}`,
    check(rule, '${jsonencode(context.plan.changes)}'),
  ),
  'app/main.tf': `terraform {\n required_providers { local = { source = "hashicorp/local" } }\n}\n${module}`,
});
/** Every job starts in a new directory, so no later plan finds this. */
const VANISHING = 'resource "local_file" "gone" {\n filename = "file"\n content = "text"\n}';
const countsIn = ({ reason }) => JSON.parse(reason.slice(reason.indexOf('{')));

describe.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it.concurrent('approves by the checks of a group, and counts a forgotten resource as removed', async () => {
    const stack = await daemon.stack({ engine });
    const rules = [
      check('context.plan.changes.remove == 0', 'It removes ${context.plan.changes.remove}.'),
      check('context.plan.deployment == deployment.test && context.plan.applyable && context.success') +
        check('context.plan.component_changes["component.a"].change == 0 && context.plan.mode == "normal"'),
    ];
    applied(await stack.run(guarded(echo('a') + echo('b'), ...rules)));
    const forget = removed('component.b', 'lifecycle { destroy = false }');
    expect(await stack.run(guarded(echo('a') + forget, ...rules))).toMatchObject({
      status: 'awaiting_approval',
      reason: 'Not approved automatically: It removes 1.',
    });
  });

  it.concurrent('takes dropping a resource from a state for a change, in every kind of run', async () => {
    const stack = await daemon.stack({ engine });
    applied(await stack.apply(withLocal(VANISHING)));
    const rule = 'context.plan.changes.total == 0 || context.plan.changes.remove == 0';
    const [emptied, ...others] = await Promise.all([
      stack.run(withLocal('', rule)),
      stack.run(withLocal('', rule, 'removed {\n from = component.a')),
      stack.run(withLocal(VANISHING, rule), { operation: 'destroy' }),
      stack.run(withLocal(VANISHING, rule), { refreshOnly: true }),
    ]);
    for (const run of [emptied, ...others]) {
      expect(run).toMatchObject({ status: 'awaiting_approval', changed: true });
      expect(changesOf(run)).toEqual(['component.a local_file.gone forget']);
    }
    expect(countsIn(emptied)).toMatchObject({ remove: 1, total: 1 });
    expect((await stack.state('component.a')).resources).toHaveLength(1);

    applied(await approve(stack.client, emptied));
    expect((await stack.state('component.a')).resources).toEqual([]);
  });

  it.concurrent('lists the provisioners and the files of a plan, also of one that is never applied', async () => {
    const stack = await daemon.stack({ engine });
    const module = `resource "terraform_data" "this" {
      input = data.local_command.build.stdout
      provisioner "local-exec" { command = "sh \${path.module}/run.sh" }
    }
    data "local_command" "build" {
      command           = "sh"
      arguments         = ["-c", "echo true > run.sh; rm old.txt; mkdir out; printf 123 > out/app.zip"]
      working_directory = path.module
    }`;
    const run = await stack.plan({ ...withLocal(module), 'app/run.sh': 'false', 'app/old.txt': '' });
    expect((await stack.client.plan(run.id)).components).toMatchObject([
      {
        provisioners: [{ type: 'local-exec', resources: ['terraform_data.this'], filename: 'app/main.tf', line: 6 }],
        files: [
          { path: 'app/old.txt', action: 'delete' },
          { path: 'app/out/app.zip', action: 'create', size: 3 },
          { path: 'app/run.sh', action: 'update', size: 5 },
        ],
      },
    ]);
  });

  it.concurrent('gives each deployment its own inputs, through locals and functions', async () => {
    const stack = await daemon.stack({ engine });
    const files = withDeployments(
      variable('name') + variable('size', 'default = "small"') + output('label', '"${var.name} ${var.size}"'),
      `locals {
        team   = upper("shop")
        shared = { for key in ["name"] : key => local.team }
      }
      deployment "dev" { inputs = local.shared }
      deployment "prod" { inputs = merge(local.shared, { size = "large" }) }`,
    );
    const runs = await stack.start(files, { autoApprove: true });
    for (const run of runs) applied(await settled(stack.client, run));
    expect(await stack.outputs('dev')).toEqual({ label: 'SHOP small' });
    expect(await stack.outputs('prod')).toEqual({ label: 'SHOP large' });
  });
});

it.concurrent('approves if any one orchestrate rule passes, even beside one that cannot be evaluated', async () => {
  const stack = await daemon.stack();
  const files = (value: string) =>
    withDeployments(
      echo('a', value),
      `orchestrate "auto_approve" "broken" {\n${check('context.plan.component_changes["component.z"].total == 0')}}
      orchestrate "auto_approve" "adds" {\n${check('context.plan.changes.change == 0', 'It changes things.')}}
      deployment "test" {}`,
    );
  applied(await stack.run(files('1')));
  const waiting = await stack.run(files('2'));
  expect(waiting).toMatchObject({ status: 'awaiting_approval', reason: expect.stringContaining('It changes things.') });
  expect(waiting.diagnostics).toContainEqual(
    expect.objectContaining({ severity: 'warning', summary: 'Invalid index' }),
  );
});

it.concurrent('shows an action that the apply invokes, and counts it for the checks', async () => {
  const stack = await daemon.stack({ engine: 'terraform' });
  const module = `
    action "local_command" "notify" {
      config {
        command   = "echo"
        arguments = ["drop tables", sensitive("correct-horse")]
      }
    }
    resource "terraform_data" "this" {
      lifecycle {
        action_trigger {
          events  = [after_create]
          actions = [action.local_command.notify]
        }
      }
    }`;
  const run = await stack.run(withLocal(module, 'context.plan.changes.total == 1'));
  const plan = await stack.client.plan(run.id);
  expect(plan.components[0]!.invocations).toMatchObject([
    { address: 'action.local_command.notify', trigger: { resource: 'terraform_data.this', event: 'after_create' } },
  ]);
  expect(countsIn(run)).toMatchObject({ add: 1, invoke: 1, total: 2 });

  applied(await approve(stack.client, run));
  const jobs = await collect(stack.client.jobs(run.id));
  for (const text of [JSON.stringify(plan), await stack.client.log(jobs.at(-1)!.id)]) {
    expect(text).toContain('drop tables');
    expect(text).not.toContain('correct-horse');
  }
});

it.concurrent('refuses to carry too much to an apply, and names the largest file', async () => {
  const stack = await daemon.stack();
  const module = `resource "terraform_data" "this" {}
    data "local_command" "build" {
      command           = "truncate"
      arguments         = ["-s", "500M", "sparse.bin"]
      working_directory = path.module
    }`;
  expect(JSON.stringify(errorsOf(await stack.run(withLocal(module))))).toContain('app/sparse.bin\\", with 500 MiB');
});

it.concurrent('marks an import for the checks, and counts earlier rounds as replans', async () => {
  const stack = await daemon.stack();
  const files = withDeployments(
    'component "a" { source = "./adopt" }\n' + echo('b', '1', 'for_each = toset([component.a.new])'),
    `orchestrate "auto_approve" "imports" {
      ${check('context.plan.mode == "import"', 'Mode ${context.plan.mode} after ${context.plan.replans}.')}
    }
    deployment "test" { import = true }`,
    {
      'adopt/main.tf': `
        import {
          to = terraform_data.old
          id = "old"
        }
        resource "terraform_data" "old" {}
        resource "terraform_data" "new" {}
        output "new" { value = terraform_data.new.id }`,
    },
  );
  expect(await stack.run(files)).toMatchObject({ rounds: 2, reason: expect.stringContaining('Mode normal after 1.') });
});
