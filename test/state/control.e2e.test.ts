import { describe, expect, it } from 'vitest';
import { person, SELF_APPROVING } from '../access/support.js';
import { echo, output, requiring, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { applied, approve, changesOf, errorsOf, settled, useSharedDaemon } from '../support/stacks.js';
import { audited, deploymentOf } from './support.js';

const daemon = useSharedDaemon();

describe('replacing', () => {
  const many = (count: number) => ({ 'many/main.tf': `resource "terraform_data" "n" { count = ${count} }` });
  const components = `${echo('a')}${echo('b', '"y"')}component "many" { source = "./many" }`;
  const FILES = stackOf(components, many(2));

  it('takes exactly the resources named, and refuses what matches nothing or too much', async () => {
    const stack = await daemon.stack();
    applied(await stack.apply(FILES));
    const replace = ['component.b.terraform_data.this', 'terraform_data.n[1]'];
    const run = applied(await stack.run(FILES, { replace, autoApprove: true }));
    expect(changesOf(run)).toEqual([
      'component.b terraform_data.this delete,create',
      'component.many terraform_data.n[1] delete,create',
    ]);
    expect((await audited(stack, 'run.started')).at(-1)?.details['replace']).toEqual([
      'component.b.terraform_data.this',
      'component.many.terraform_data.n[1]',
    ]);

    for (const [address, cause] of [
      ['terraform_data.this', 'Name one: component.a.terraform_data.this, component.b.terraform_data.this.'],
      ['terraform_data.n', 'It has: component.many.terraform_data.n[0], component.many.terraform_data.n[1].'],
      ['component.c.terraform_data.this', 'has no resource component.c.terraform_data.this'],
      ['component.a', 'is not the address of a resource'],
    ]) {
      await expect(stack.start(FILES, { replace: [address] })).rejects.toThrow(cause);
    }
    await expect(stack.start(FILES, { replace, operation: 'destroy' })).rejects.toThrow(
      'cannot both destroy and replace',
    );
    const shrunk = await stack.run(stackOf(components, many(1)), { replace, autoApprove: true });
    expect(errorsOf(shrunk)).toMatchObject([{ summary: 'Nothing to replace', component: 'component.many' }]);
  });
});

describe('listing', () => {
  const files = stackOf(
    `${requiring('random')}provider "random" "this" {}\n${echo('a')}
    component "pets" {
      source    = "./pets"
      providers = { random = provider.random.this }
    }`,
    {
      'pets/main.tf': `
        resource "random_password" "key" {
          length  = 16
          special = false
        }
        resource "random_pet" "keyed" { prefix = random_password.key.result }
        resource "terraform_data" "broken" {
          for_each   = toset(["é"])
          depends_on = [random_pet.keyed]
          provisioner "local-exec" { command = "exit 1" }
        }`,
    },
  );

  it.each(['terraform', 'opentofu'] as const)(
    'gives a reader addresses and ids but no secret, on %s',
    async (engine) => {
      const stack = await daemon.stack({ engine });
      await stack.apply(files);
      const reader = await person(daemon.dev, 'read', stack);
      const { stdout } = await reader.cli(['state', 'list', '--stack', stack.name]);
      const { id } = (await stack.state('component.a')).resources[0].instances[0].attributes;
      expect(
        stdout
          .trim()
          .split('\n')
          .map((line) => line.trim().split(/ +/)),
      ).toEqual([
        ['ADDRESS', 'ID', 'NOTE'],
        ['component.a.terraform_data.this', id],
        ['component.pets.random_password.key', 'none'],
        ['component.pets.random_pet.keyed', expect.stringMatching(/^\(redacted\)-[a-z]+-[a-z]+$/)],
        ['component.pets.terraform_data.broken["é"]', expect.any(String), 'tainted'],
      ]);

      const paged = [];
      for (let cursor = ''; cursor !== null;) {
        const url = `${daemon.dev.url}/v1/stacks/${stack.name}/deployments/test/resources?limit=1&cursor=${cursor}`;
        const page: any = await (await fetch(url, { headers: { authorization: `Bearer ${reader.token}` } })).json();
        paged.push(...page.items);
        cursor = page.nextCursor;
      }
      expect(paged).toEqual(await collect(reader.client.resources(deploymentOf(stack))));
      expect(await collect(reader.client.resources(deploymentOf(stack), 'component.a'))).toEqual(paged.slice(0, 1));
      await expect(collect(reader.client.resources(deploymentOf(stack), 'component.b'))).rejects.toThrow(
        'no state for',
      );
      expect(await audited(stack, 'state.listed')).toHaveLength(4);
    },
  );
});

describe('a refresh-only run', () => {
  it('leaves what is pending unapplied, and is approved by no rule', async () => {
    const stack = await daemon.stack();
    const withRule = (components: string) => ({ ...SELF_APPROVING, 'main.tfcomponent.hcl': components });
    applied(await stack.apply(withRule(echo('a'))));
    const { configurationId } = (await stack.client.deployment(deploymentOf(stack))).latestRun!;

    // In a normal plan, the new component's id would be a late value for the old one.
    const pending = withRule(echo('new') + echo('a', 'component.new.id') + output('id', 'component.a.id'));
    const waiting = await stack.run(pending, { refreshOnly: true });
    expect(waiting).toMatchObject({ status: 'awaiting_approval', mode: 'refresh-only', drifted: false, changes: [] });
    const run = applied(await approve(stack.client, waiting));

    const { attributes } = (await stack.state('component.a')).resources[0].instances[0];
    expect(attributes.input.value).toBe('x');
    expect(await stack.outputs()).toEqual({ id: attributes.id });
    expect(await stack.jobs(run, 'apply')).toEqual([]);
    expect((await stack.client.checkDrift(stack.name)).runs).toMatchObject([{ configurationId }]);
  });
});

describe('a lock', () => {
  it('holds a run that an upstream change started, which its rule approves once the lock is lifted', async () => {
    const [network, app] = [await daemon.stack(), await daemon.stack()];
    const { client } = app;
    await client.access.grant({ outputsOf: network.name }, app.name);
    const publishing = (value: string) =>
      stackOf(output('value', `"${value}"`), {
        'main.tfdeploy.hcl': 'deployment "test" {}\npublish_output "value" { value = deployment.test.value }',
      });
    const reading = stackOf(variable('value') + output('value', 'var.value'), {
      'main.tfdeploy.hcl': `
        upstream_input "network" {
          type   = "stack"
          source = "app.terraform.io/default/default/${network.name}"
        }
        deployment_auto_approve "always" {
          check {
            condition = context.plan.changes.total >= 0
            reason    = "Never shown."
          }
        }
        deployment_group "all" { auto_approve_checks = [deployment_auto_approve.always] }
        deployment "test" {
          deployment_group = deployment_group.all
          inputs           = { value = upstream_input.network.value }
        }`,
    });
    applied(await network.apply(publishing('one')));
    applied(await app.apply(reading));

    await client.lock(deploymentOf(app), { reason: 'Frozen' });
    applied(await network.apply(publishing('two')));
    const [triggered] = await collect(client.runs(app.name));
    expect(await app.plan(reading)).toMatchObject({ status: 'planned', changed: true });
    expect(await client.run(triggered!.id)).toMatchObject({
      status: 'queued',
      reason: expect.stringContaining('Frozen'),
    });

    await client.unlock(deploymentOf(app));
    applied(await settled(client, triggered!));
    expect(await app.outputs()).toEqual({ value: 'two' });
  });
});
