import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, errorsOf, settled, type TestStack, useSharedDaemon } from '../support/stacks.js';
import { echo, output, stackOf, variable } from './snippets.js';

const daemon = useSharedDaemon();

describe.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it.concurrent('reads a variable set afresh for each job, and its stable values once for the run', async () => {
    const stack = await daemon.stack({ engine });
    const id = `varset-${engine}`;
    await stack.client.createVariableSet({ name: stack.name, id, readers: [stack.name] });
    const set = (key: string, value: string) =>
      stack.client.setVariable({ set: id, category: 'terraform', key }, { value });
    await set('password', 'first password');
    await set('licence', 'first licence');

    const files = stackOf(
      `${variable('password', 'ephemeral = true')}${variable('licence')}${output('licence', 'var.licence')}
      component "a" {
        source = "./login"
        inputs = { password = var.password }
      }`,
      {
        'login/main.tf': `
          variable "password" { ephemeral = true }
          resource "terraform_data" "this" {
            provisioner "local-exec" {
              command     = "test \\"$PASSWORD\\" = 'second password'"
              environment = { PASSWORD = var.password }
            }
          }`,
        'main.tfdeploy.hcl': `
          store "varset" "keys" {
            id       = "${id}"
            category = "terraform"
          }
          deployment "test" {
            inputs = { password = store.varset.keys.password, licence = store.varset.keys.stable.licence }
          }`,
      },
    );
    const waiting = await stack.run(files);
    await set('password', 'second password');
    await set('licence', 'second licence');
    applied(await approve(stack.client, waiting));
    expect(await stack.outputs()).toEqual({ licence: 'first licence' });

    await stack.client.unsetVariable({ set: id, category: 'terraform', key: 'password' });
    expect(errorsOf(await stack.plan(files))).toMatchObject([
      { summary: 'Unknown variable in variable set', range: { filename: 'main.tfdeploy.hcl' } },
    ]);
  });

  it.concurrent('starts a run downstream when a published value changes, and only then', async () => {
    const [network, app] = [await daemon.stack({ engine }), await daemon.stack({ engine })];
    await network.client.access.grant({ outputsOf: network.name }, app.name);
    expect(errorsOf(await app.apply(reading(network)))).toMatchObject([
      { summary: 'Upstream output is not published' },
    ]);
    applied(await network.apply(publishing('one')));
    applied(await app.apply(reading(network)));
    expect(await app.outputs()).toEqual({ value: 'ONE' });

    applied(await network.apply(publishing('one', echo('unrelated'))));
    expect(await collect(app.client.runs(app.name))).toHaveLength(2);
    applied(await network.apply(publishing('two', echo('unrelated'))));
    const [triggered] = await collect(app.client.runs(app.name));
    applied(await approve(app.client, await settled(app.client, triggered!)));
    expect(await app.outputs()).toEqual({ value: 'TWO' });
  });

  it.concurrent('shows what a plan publishes, with unknown and sensitive values marked', async () => {
    const stack = await daemon.stack({ engine });
    const files = stackOf(echo('a') + output('id', 'component.a.id') + output('value', 'component.a.value'), {
      'main.tfdeploy.hcl': `deployment "test" {}\n${PUBLISH}
        publish_output "id" { value = "id-\${try(deployment.test.id, "none")}" }
        publish_output "secret" { value = sensitive("hidden-\${deployment.test.value}") }`,
    });
    expect(await publishedBy(stack, await stack.plan(files))).toMatchObject([
      { name: 'id', diff: { action: 'create', after: { kind: 'unknown' } } },
      { name: 'secret', diff: { action: 'create', after: { kind: 'sensitive' } } },
      { name: 'value', diff: { action: 'create', after: { text: 'X' } } },
    ]);
  });
});

it.concurrent('takes any change of the published outputs for a change, and nothing else', async () => {
  const stack = await daemon.stack();
  const rule = `orchestrate "auto_approve" "nothing" {
    check {
      condition = context.plan.changes.total == 0
      reason    = "\${context.plan.changes.change} changed, \${context.plan.changes.remove} removed"
    }
  }`;
  const files = (blocks: string) => ({
    ...publishing('one'),
    'main.tfdeploy.hcl': `deployment "test" {}\n${rule}\n${blocks}`,
  });
  applied(await stack.apply(files(PUBLISH)));

  const [removed, changed, broken, destroyed] = await Promise.all([
    stack.run(files('')),
    stack.run(files(PUBLISH.replace('upper', 'title'))),
    stack.run(files(PUBLISH.replace('upper', 'tonumber'))),
    stack.run(files(PUBLISH), { operation: 'destroy' }),
  ]);
  const waiting = (counts: string) => ({
    status: 'awaiting_approval',
    changed: true,
    reason: expect.stringContaining(counts),
  });
  expect(removed).toMatchObject(waiting('0 changed, 1 removed'));
  expect(changed).toMatchObject(waiting('1 changed, 0 removed'));
  expect(broken).toMatchObject({ ...waiting('1 changed, 0 removed'), diagnostics: [{ severity: 'warning' }] });
  expect(await publishedBy(stack, changed)).toMatchObject([
    { diff: { before: { text: 'ONE' }, after: { text: 'One' } } },
  ]);
  expect(await publishedBy(stack, destroyed)).toMatchObject([{ name: 'value', diff: { action: 'delete' } }]);

  await stack.client.updateStack(stack.name, { separateApprover: true });
  expect(await stack.run(files(''))).toMatchObject({ status: 'awaiting_approval' });
  expect(await stack.run(files(''), { refreshOnly: true })).toMatchObject({ status: 'awaiting_approval' });
  expect(await stack.run(files(`# A comment\n${PUBLISH}`))).toMatchObject({ status: 'applied', changed: false });
});

it.concurrent('asks again before an older plan withdraws what was published while it waited', async () => {
  const stack = await daemon.stack();
  const files = (blocks: string) => ({
    ...publishing('one'),
    'main.tfdeploy.hcl': `deployment "test" {}\ndeployment "other" {}\n${blocks}`,
  });
  const older = await stack.run(files(''), { deployments: ['other'] });
  applied(await stack.run(files(PUBLISH), { deployments: ['test'], autoApprove: true }));

  const again = await approve(stack.client, older);
  expect(again).toMatchObject({ status: 'awaiting_approval', rounds: 2 });
  expect(await publishedBy(stack, again)).toMatchObject([{ name: 'value', diff: { action: 'delete' } }]);
  applied(await approve(stack.client, again));
});

it.concurrent('reads a stack in "Default Project", once the command that it advises has been run', async () => {
  const [upstream, reader] = [await daemon.stack(), await daemon.stack()];
  await reader.client.access.grant({ outputsOf: upstream.name }, reader.name);
  applied(await upstream.apply(publishing('one')));
  const files = reading(upstream, 'Default Project');
  const [{ detail }] = errorsOf(await reader.apply(files)) as [any];
  expect(detail).toContain(`or run: stackd stack set --stack ${upstream.name} --project 'Default Project'`);

  await daemon.dev.cli(['stack', 'set', '--stack', upstream.name, '--project', 'Default Project']);
  applied(await reader.apply(files));
  expect(await reader.outputs()).toEqual({ value: 'ONE' });
});

it.concurrent('refuses stacks that read each other', async () => {
  const [first, second] = [await daemon.stack(), await daemon.stack()];
  for (const { name } of [first, second]) await first.client.access.grant({ outputsOf: name }, '*');
  applied(await first.apply(publishing('one')));
  applied(await second.apply(reading(first)));
  expect(errorsOf(await first.apply(reading(second)))).toMatchObject([
    { summary: 'Stacks depend on each other', detail: expect.stringContaining(second.name) },
  ]);
});

const PUBLISH = 'publish_output "value" { value = upper(deployment.test.value) }\n';

async function publishedBy({ client }: TestStack, { id }: { id: string }) {
  return (await client.plan(id)).published;
}

function publishing(value: string, more = '') {
  return stackOf(echo('a', `"${value}"`) + output('value', 'component.a.value') + more, {
    'main.tfdeploy.hcl': `deployment "test" {}\n${PUBLISH}`,
  });
}

function reading({ name }: TestStack, project = 'default') {
  return stackOf(variable('value') + echo('a', 'var.value') + output('value', 'component.a.value'), {
    'main.tfdeploy.hcl': `
      upstream_input "other" {
        type   = "stack"
        source = "app.terraform.io/default/${project}/${name}"
      }
      deployment "test" { inputs = { value = upstream_input.other.value } }
      ${PUBLISH}`,
  });
}
