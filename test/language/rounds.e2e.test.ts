import { afterAll, describe, expect, it } from 'vitest';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, changesOf, errorsOf, useSharedDaemon } from '../support/stacks.js';
import { startVault } from '../support/vault.js';
import { echo, output, requiring, stackOf } from './snippets.js';

const daemon = useSharedDaemon();
const vault = await startVault();
afterAll(() => vault.stop());

/** The provider refuses a proxy address that is no URL, which shows what it was configured with. */
const tlsThrough = (url: string) => ({
  components: `${requiring('tls')}
    provider "tls" "this" {
      config {
        dynamic "proxy" {
          for_each = [${url}]
          content { url = proxy.value }
        }
      }
    }
    component "key" {
      source    = "./key"
      providers = { tls = provider.tls.this }
    }
  `,
  files: { 'key/main.tf': 'resource "tls_private_key" "this" { algorithm = "ED25519" }' },
});

describe.each(enginesSampledBy('terraform'))('on $name', ({ name: engine }) => {
  it.concurrent('defers a component whose provider reads an unknown output, and asks for each round', async () => {
    const stack = await daemon.stack({ engine });
    const tls = tlsThrough('"http://${component.a.id}.invalid"');
    const files = stackOf(echo('a') + tls.components + echo('after', '1', 'depends_on = [component.key]'), tls.files);

    const first = await stack.run(files);
    expect((await stack.client.plan(first.id, 1)).deferred).toEqual([
      { component: 'component.key', reason: 'the configuration of provider.tls.this is not known until apply' },
      { component: 'component.after', reason: 'it depends on component.key, which is deferred' },
    ]);
    expect(await stack.jobs(first, 'plan')).toEqual(['component.a']);
    const second = await approve(stack.client, first);
    expect(second).toMatchObject({ status: 'awaiting_approval', rounds: 2 });
    expect(changesOf(applied(await approve(stack.client, second)))).toHaveLength(3);

    expect(await stack.apply(files)).toMatchObject({ status: 'applied', rounds: 1, changed: false });
    const destroyed = applied(await stack.destroy(files));
    expect(await stack.jobs(destroyed, 'apply')).toEqual(['component.after', 'component.key', 'component.a']);
  });

  it.concurrent('reviews a chain once, and applies only what changes', async () => {
    const stack = await daemon.stack({ engine });
    const chain = (last: string) =>
      stackOf(echo('a') + echo('b', 'component.a.id') + echo('c', last) + output('c', 'component.c.value'));
    const run = applied(await approve(stack.client, await stack.run(chain('component.b.id'))));
    expect(run.components.map(({ dependsOn }) => dependsOn)).toEqual([[], ['component.a'], ['component.b']]);
    expect(await stack.jobs(run, 'plan')).toHaveLength(3);

    const changed = applied(await stack.apply(chain('upper(component.b.id)')));
    expect(await stack.jobs(changed, 'apply')).toEqual(['component.c']);
    const { resources } = await stack.state('component.b');
    expect(await stack.outputs()).toEqual({ c: resources[0].instances[0].attributes.id.toUpperCase() });
  });

  it.concurrent('plans a dependant again when an apply gives another output than was planned', async () => {
    const stack = await daemon.stack({ engine });
    const components = `${requiring('vault')}
      provider "vault" "this" {
        config {
          address = "${vault.url}"
          token   = "${vault.env.VAULT_TOKEN}"
        }
      }
      component "a" {
        source    = "./mount"
        providers = { vault = provider.vault.this }
      }
      ${echo('b', 'jsonencode(component.a.mount.description)')}${output('seen', 'component.b.value')}`;
    // The provider plans a description of null, and applies an empty one. An output that is wholly known would stay as planned.
    const mount = `resource "vault_mount" "this" {\n path = "${engine}"\n type = "kv"\n}
      output "mount" { value = vault_mount.this }`;

    const second = await approve(stack.client, await stack.run(stackOf(components, { 'mount/main.tf': mount })));
    expect(second).toMatchObject({ status: 'awaiting_approval', rounds: 2 });
    expect(await stack.jobs(second, 'apply')).toEqual(['component.a']);
    applied(await approve(stack.client, second));
    expect(await stack.outputs()).toEqual({ seen: '""' });
  });
});

it.concurrent('stops when a round makes no progress', async () => {
  const stack = await daemon.stack();
  const never = { 'never/main.tf': 'output "keys" { value = toset([timestamp()]) }' };
  const components = 'component "a" { source = "./never" }\n' + echo('b', '1', 'for_each = toset([timestamp()])');
  const [error] = errorsOf(await stack.apply(stackOf(components, never)));
  expect(error).toMatchObject({ summary: 'No progress is possible', detail: expect.stringContaining('component.b') });
});

describe.each(enginesSampledBy('terraform'))('a destroy on $name', ({ name: engine }) => {
  it.concurrent('resumes after a failure, with the inputs of the last apply', async () => {
    const stack = await daemon.stack({ engine });
    const withCommand = (command: string) =>
      stackOf(
        echo('a') +
          'component "b" {\n source = "./stubborn"\n inputs = { id = component.a.id }\n}\n' +
          echo('c', 'component.b.id'),
        {
          'stubborn/main.tf': `
          variable "id" { type = string }
          resource "terraform_data" "first" {
            input = var.id
            provisioner "local-exec" {
              when    = destroy
              command = "${command}"
            }
          }
          resource "terraform_data" "second" { input = terraform_data.first.id }
          output "id" { value = terraform_data.second.id }`,
        },
      );
    applied(await stack.apply(withCommand('false')));

    const failed = await stack.destroy(withCommand('false'));
    expect(Object.fromEntries(failed.components.map(({ component, status }) => [component, status]))).toEqual({
      'component.a': 'skipped',
      'component.b': 'failed',
      'component.c': 'applied',
    });
    expect(changesOf(applied(await stack.destroy(withCommand('true'))))).toEqual([
      'component.a terraform_data.this delete',
      'component.b terraform_data.first delete',
    ]);
  });
});
