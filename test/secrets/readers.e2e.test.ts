import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import type { WebhookEvent, WebhookMessage } from '#contracts';
import { newSecret } from '../git/support/followed-stack.js';
import { ECHO, echo, output, removed, stackOf, variable } from '../language/snippets.js';
import { accessTo, collect } from '../support/cli.js';
import { serveOnLoopback } from '../support/loopback.js';
import { until } from '../support/runs.js';
import { enginesSampledBy } from '../support/samples.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, type TestStack, useSharedDaemon } from '../support/stacks.js';
import { coreOf } from './support/planted.js';

const daemon = useSharedDaemon();

const deploying = (inputs: string, more = '') => ({
  'main.tfdeploy.hcl': `deployment "test" {\n inputs = { ${inputs} }\n}\n${more}`,
});

async function subscribe({ name, client }: TestStack, event: WebhookEvent) {
  const messages: WebhookMessage[] = [];
  const url = await serveOnLoopback(async (request, response) => {
    messages.push(JSON.parse(await text(request)));
    response.end();
  });
  await client.integrations.createWebhook({ name, url, secret: newSecret(), stacks: [name], events: [event] });
  return messages;
}

describe.concurrent.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it('a plan shows no copy of a secret, and a computed secret is no change', async () => {
    const stack = await daemon.stack({ engine });
    const files = (version: number) =>
      stackOf(variable('key', 'sensitive = true') + echo('a', 'var.key'), {
        ...deploying('key = md5("key")'),
        // The provider copies the input to an attribute that has no mark.
        'echo/main.tf': `
          variable "value" {}
          resource "terraform_data" "this" { input = var.value }
          resource "terraform_data" "copy" { input = "${version}: \${terraform_data.this.output}" }`,
      });
    applied(await stack.apply(files(1)));
    expect(await stack.plan(files(1))).toMatchObject({ status: 'planned', changed: false });
    const plan = JSON.stringify(await stack.client.plan((await stack.plan(files(2))).id));
    expect(plan).toContain('terraform_data.copy');
    expect(plan).not.toContain(coreOf('key'));
    expect((await stack.state('component.a')).outputs).toEqual({});
    applied(await stack.destroy(files(2)));
  });

  it('a removed component keeps the secrets among its recorded inputs', async () => {
    const stack = await daemon.stack({ engine });
    const module = { 'echo/main.tf': 'variable "value" {}\nresource "terraform_data" "this" {}\n' };
    applied(await stack.apply(stackOf(echo('a', '{ key = sensitive(md5("key")) }'), module)));
    const failing = { 'echo/main.tf': `${module['echo/main.tf']}locals { host = cidrhost(var.value.key, 1) }` };
    const { diagnostics } = await stack.plan(stackOf(removed('component.a'), failing));
    expect(diagnostics).toMatchObject([{ detail: expect.stringContaining('address: (redacted)'), sensitive: true }]);
    expect(JSON.stringify(diagnostics)).not.toContain(coreOf('key'));
  });

  it('a sensitive variable still gets its defaults', async () => {
    const stack = await daemon.stack({ engine });
    const login = `variable "login" {
      type      = object({ user = optional(string, "admin") })
      default   = {}
      sensitive = true
      validation {
        condition     = var.login.user == "admin"
        error_message = "Wrong user."
      }
    }\n`;
    const components = login + variable('none', 'sensitive = true\ndefault = null') + echo('a', 'var.none');
    const module = ECHO.replace('{ default = null }', '{\ndefault = "fallback"\nnullable = false\nsensitive = true\n}');
    applied(
      await stack.apply(
        stackOf(components + output('both', '"${var.login.user} ${component.a.value}"'), {
          'echo/main.tf': module.replace('value = var.value', 'value = nonsensitive(var.value)'),
        }),
      ),
    );
    expect(await stack.outputs()).toEqual({ both: 'admin fallback' });
  });

  it('an error quotes nothing that was given to sensitive(), nor does its source line', async () => {
    const stack = await daemon.stack({ engine });
    const values = '[sensitive(md5("a")), sensitive("written-out"), sensitive(4711), "shown"]';
    const { diagnostics } = await stack.plan(
      stackOf(output('a', `cidrhost(join(" ", [for each in ${values} : sensitive(each)]), 1)`)),
    );
    expect(diagnostics[0]!.detail).toContain('(redacted) (redacted) (redacted) shown');
    expect(diagnostics[0]!.excerpt!.lines[0]).toContain('sensitive("***********")');
  });
});

it.concurrent('Markdown has the message of a job without secrets, and only the place of one with', async () => {
  const stack = await daemon.stack();
  const folder = await writeStackFiles(
    stackOf(echo('open', '"not-a-network"') + echo('closed', 'sensitive("a-secret")'), {
      'echo/main.tf': 'variable "value" {}\nlocals { host = cidrhost(base64encode(var.value), 1) }',
    }),
  );
  const { stdout } = await daemon.dev.cli(['plan', '--markdown', '--stack', stack.name], { cwd: folder });
  const [run] = await collect(stack.client.runs(stack.name));
  expect(stdout).toContain(btoa('not-a-network'));
  expect(stdout).toContain(
    `in component.closed, in deployment test\n  on echo/main.tf line 2\nRead it at ${daemon.dev.url}/runs/${run!.id}`,
  );
  expect(stdout).not.toContain('(redacted)');
});

it.concurrent('a webhook gets no reason that was computed from a secret', async () => {
  const stack = await daemon.stack();
  const messages = await subscribe(stack, 'approval-needed');
  const refusing = (reason: string) =>
    stackOf(
      echo('a'),
      deploying('', `orchestrate "auto_approve" "never" {\n check {\n condition = false\n reason = ${reason}\n}\n}`),
    );

  await stack.run(refusing('"Ask first."'));
  await until(() => messages.length === 1);
  expect((await stack.run(refusing('nonsensitive(upper(sensitive("hidden")))'))).reason).toContain('HIDDEN');
  await until(() => messages.length === 2);
  expect(messages.map(({ data }) => data!.run.reason)).toEqual([
    'Not approved automatically: Ask first.',
    "Not approved automatically. The run's page says why.",
  ]);
});

it.concurrent('a webhook gets no id from an apply that held a secret, and the run keeps it', async () => {
  // OpenTofu has not yet written the first resource to its state when the second ends it.
  const stack = await daemon.stack({ engine: 'opentofu' });
  const messages = await subscribe(stack, 'held');
  const crash = `resource "terraform_data" "crash" {
    input = terraform_data.this.id
    provisioner "local-exec" { command = "sleep 1; kill -9 $PPID" }
  }`;
  const module = ECHO.replace(/output "value".*/, '') + crash;
  const { hold } = await stack.apply(stackOf(echo('a', 'sensitive("a-secret")'), { 'echo/main.tf': module }));
  const { id } = hold!.atRisk.find(({ address }) => address === 'terraform_data.this')!;
  expect(hold!.importBlocks).toContain(`id = "${id}"`);

  const { data } = await until(() => messages[0]);
  expect(data!.hold!.atRisk.map(({ address }) => address)).toContain('terraform_data.this');
  expect(JSON.stringify(data)).not.toContain(id);
});

it.concurrent('the CLI reads only the sensitive outputs that it prints', async () => {
  const stack = await daemon.stack();
  const { access } = stack.client;
  const { token } = await access.createToken({ name: stack.name, role: 'admin', readSecrets: true });
  const cwd = await writeStackFiles(stackOf(output('a', 'sensitive("first")') + output('b', 'sensitive("second")')));
  const cli = (...args: string[]) => accessTo(daemon.dev.url, token).cli([...args, '--stack', stack.name], { cwd });
  const revealed = async () =>
    (await collect(access.audit({ stack: stack.name, action: 'outputs.read' }))).map(({ details }) => details.secrets);

  expect((await cli('apply', '--auto-approve')).stdout).toContain('a = (sensitive value)');
  const [list, missing] = await Promise.all([cli('output'), cli('output', 'c')]);
  expect(list.stdout).toContain('b = (sensitive value)');
  expect(missing.stderr).toContain('The outputs are a, b.');
  expect(await revealed()).toEqual([]);
  expect((await cli('output', 'b', '--raw')).stdout).toBe('second');
  expect(await revealed()).toEqual([['b']]);
  expect((await cli('output', '--json')).json).toMatchObject({ a: { value: 'first' }, b: { value: 'second' } });
});
