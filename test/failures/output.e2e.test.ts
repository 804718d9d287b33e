import { readdirSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import type { ClusterWorker } from '../support/cluster.js';
import { serveOnLoopback } from '../support/loopback.js';
import { componentUsing, DrivenStack, oneComponent, oneComponentWithToken } from '../support/runs.js';
import { writeStackFiles } from '../support/stack-files.js';
import { tools } from '../support/tools.js';
import { inOwnPool, useInstallation, withEngineScript } from './installation.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '30', STACKD_LOG_LEVEL: 'debug' });
let worker: ClusterWorker;
beforeAll(async () => void (worker = await here.cluster.startWorker({ args: ['--concurrency', '10'] })));

/** All that a reader of the run, or of the processes' logs, can see. */
async function visibleOf(stack: DrivenStack, id: string) {
  const plan = await stack.client.plan(id, 1).catch(() => null);
  const replies = [await stack.client.run(id), await collect(stack.client.events(id)), plan, await stack.log(id)];
  return JSON.stringify(replies) + here.server.output() + worker.output();
}

describe.concurrent('no reader sees', () => {
  it('the password in a git source whose clone fails', async () => {
    let sentPassword = false;
    const url = await serveOnLoopback(({ headers: { authorization } }, response) => {
      sentPassword ||= authorization !== undefined;
      response.writeHead(authorization ? 403 : 401, { 'www-authenticate': 'Basic', 'content-type': 'text/plain' });
      response.end('Wrong: open-sesame');
    });
    const source = `git::${url.replace('//', '//me:open-sesame@')}/modules.git`;
    const folder = await writeStackFiles({
      ...oneComponent(''),
      'main.tfcomponent.hcl': `component "app" {\n  source = "${source}"\n}`,
    });
    const { status, stdout, stderr } = await here.server.cli(['plan', folder, '--stack', 'git']);
    expect([status, sentPassword]).toEqual([1, true]);
    expect(stdout + stderr).toContain('modules.git');
    expect(stdout + stderr + here.server.output()).not.toContain('open-sesame');
  });

  it('an ephemeral value that a validation message repeats', async () => {
    const files = {
      ...oneComponentWithToken(''),
      'main.tfdeploy.hcl': 'deployment "dev" { inputs = { token = "hunter2-hunter2" } }',
      // The engine hides the variable itself, but does not know a copy of its value.
      'app/copy': 'hunter2-hunter2',
      'app/main.tf': `
        variable "token" {
          ephemeral = true
          validation {
            condition     = var.token == ""
            error_message = "Not \${file("\${path.module}/copy")} again."
          }
        }`,
    };
    const stack = await DrivenStack.create(here.server.client, { name: 'validated' }, files);
    const run = await stack.reach(await stack.start(), 'failed');
    expect(JSON.stringify(run.diagnostics)).toContain('Not (redacted) again.');
    expect(await visibleOf(stack, run.id)).not.toContain('hunter2');
  });

  it('a sensitive attribute, in the plan or when a provisioner prints it in two pieces', async () => {
    const module = `
      resource "local_sensitive_file" "key" {
        filename = "key"
        content  = join("-", ["correct", "horse", "battery"])
      }
      resource "terraform_data" "leak" {
        depends_on = [local_sensitive_file.key]
        provisioner "local-exec" { command = "head -c 9 key; sleep 0.3; tail -c +10 key; echo; fold -w 12 key" }
      }`;
    const files = { ...oneComponent(module), 'main.tfcomponent.hcl': componentUsing('local') };
    const stack = await DrivenStack.create(here.server.client, { name: 'sensitive' }, files);
    const { id } = await stack.apply();
    const visible = await visibleOf(stack, id);
    expect(visible).toContain('(local-exec): (redacted)');
    expect(visible).not.toMatch(/correct|hors|battery/);
    expect(await stack.client.state(stack.dev, { component: 'component.app' })).toContain('correct-horse-battery');
  });
});

it.concurrent('cuts 50 MB on both streams and says where, in a worker whose heap could not hold them', async () => {
  const script = `
    flood() { head -c 30000000 /dev/zero | tr '\\0' x; echo; yes ${'y'.repeat(999)} | head -c 20000000; }
    if [ $1 = apply ]; then flood >&2 & flood; wait; fi
    exec ${tools.terraform} "$@"`;
  const files = oneComponent('resource "terraform_data" "a" {}');
  const stack = await DrivenStack.create(here.server.client, inOwnPool('flooded'), files);
  const env = { NODE_OPTIONS: '--max-old-space-size=96' };
  await here.cluster.startWorker({ pool: stack.name, env, ...(await withEngineScript(script)) });

  const log = await stack.log((await stack.apply()).id);
  expect(log).toContain('[The text above is cut: it was too long.]');
  expect(log).toContain('[The log is cut here: the engine printed over 4 MiB.]');
  expect(log.length).toBeLessThan(5 * 2 ** 20);
});

it.concurrent('installs a provider once for ten jobs that need it at the same time', async () => {
  const stack = await DrivenStack.create(
    here.server.client,
    { name: 'crowded' },
    {
      ...oneComponent('resource "null_resource" "a" {}'),
      'main.tfcomponent.hcl': componentUsing('null', 'for_each = toset([for n in range(10) : tostring(n)])'),
    },
  );
  expect((await stack.plan()).changes).toHaveLength(10);
  const files = readdirSync(worker.dataDir, { recursive: true, encoding: 'utf8' });
  expect(files.filter((file) => /\/terraform-provider-null[^/]*$/.test(file))).toHaveLength(1);
});
