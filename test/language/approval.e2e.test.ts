import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { applied, approve, changesOf, errorsOf, settled, useDaemon } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { echo, output, removed, requiring, stackOf, variable } from './snippets.js';

const daemon = useDaemon();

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

describe.each(engines)('on $name', ({ name: engine }) => {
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

it.concurrent('lets no rule approve a destroy that somebody asked for', async () => {
  const stack = await daemon.stack();
  const files = guarded(echo('a'), check('true'));
  applied(await stack.run(files));
  expect(await stack.run(files, { operation: 'destroy' })).toMatchObject({ status: 'awaiting_approval' });
  applied(await stack.destroy(files));
});

it.concurrent('needs no approval for a plan without changes', async () => {
  const stack = await daemon.stack();
  applied(await stack.apply(stackOf(echo('a'))));
  expect(await stack.run(stackOf(echo('a')))).toMatchObject({ status: 'applied', changed: false });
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

it.concurrent('destroys a deleted deployment with its last configuration, and only if a person approves', async () => {
  const stack = await daemon.stack();
  const always = `orchestrate "auto_approve" "always" {\n${check('true')}}\n`;
  applied(await stack.run(withDeployments(echo('old'), `${always}deployment "gone" {}`)));

  const next = withDeployments(echo('new'), `${always}deployment "test" {}`);
  const started = await stack.start(next, { autoApprove: true });
  const [kept, gone] = await Promise.all(started.map((run) => settled(stack.client, run)));
  applied(kept!);
  expect(gone).toMatchObject({ deployment: 'gone', destroy: true, status: 'awaiting_approval' });
  expect(changesOf(applied(await approve(stack.client, gone!)))).toEqual(['component.old terraform_data.this delete']);
  expect(await stack.start(next, { operation: 'plan' })).toMatchObject([{ deployment: 'test' }]);
});

describe.concurrent('a rollout', () => {
  async function rollOut(settings: string, commands: string[]) {
    const stack = await daemon.stack();
    const deployments = commands.map(
      (command, index) =>
        `deployment "d${index}" {\n deployment_group = deployment_group.all\n inputs = { command = "${command}" }\n}\n`,
    );
    const files = withDeployments(
      variable('command') + 'component "a" {\n source = "./run"\n inputs = { command = var.command }\n}',
      `deployment_group "all" {\n${settings}\n}\n${deployments.join('')}`,
      {
        'run/main.tf':
          'variable "command" {}\nresource "terraform_data" "this" {\n provisioner "local-exec" { command = var.command }\n}',
      },
    );
    const started = await stack.start(files, { autoApprove: true });
    const runs = await Promise.all(started.map((run) => settled(stack.client, run)));
    const jobs = (await Promise.all(runs.map(({ id }) => collect(stack.client.jobs(id))))).flat();
    return { runs, jobs: (kind: string) => jobs.filter((job) => job.kind === kind) };
  }

  it.each([0, 1])('stops once more than %i of its deployments have failed', async (tolerance) => {
    const { runs, jobs } = await rollOut(`failure_tolerance = ${tolerance}`, ['false', 'false', 'false']);
    expect(jobs('apply')).toHaveLength(tolerance + 1);
    expect(runs.filter(({ status }) => status === 'cancelled')).toHaveLength(2 - tolerance);
  });

  it('applies one deployment at a time if it tolerates no failure', async () => {
    const { runs, jobs } = await rollOut('failure_tolerance = 0', ['sleep 0.5', 'sleep 0.5', 'sleep 0.5']);
    runs.forEach(applied);
    const times = jobs('apply')
      .sort((a, b) => a.startedAt!.localeCompare(b.startedAt!))
      .flatMap(({ startedAt, finishedAt }) => [startedAt, finishedAt]);
    expect(times).toEqual(times.toSorted((a, b) => Date.parse(a!) - Date.parse(b!)));
  });

  it('plans a deployment only in its turn if eager_plan is off', async () => {
    const { jobs } = await rollOut('failure_tolerance = 0\n eager_plan = "off"', ['false', 'false', 'false']);
    expect(jobs('plan')).toHaveLength(1);
  });
});
