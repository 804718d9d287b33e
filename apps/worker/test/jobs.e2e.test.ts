import { readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { engines } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { archiveOf, Component, type Definition, provisioned, resultOf } from './support/component.js';

const releases = await Promise.all(engines.map(({ path }) => identifyEngine(path)));
const text = (value: string) => ({ kind: 'string', value });
const number = (value: string) => ({ kind: 'number', value });

let bench: Bench;
let worker: Awaited<ReturnType<Bench['startWorker']>>;
beforeAll(async () => {
  Object.assign(process.env, { PASSED_ON: 'yes', NOT_PASSED_ON: 'no', STACKD_WORKER_TOKEN: 'never' });
  bench = await startBench();
  // Longer than the path of a Unix socket can be.
  const workDir = join(temporaryDirectory(), 'deep'.repeat(30));
  worker = await bench.startWorker({ pool: 'default', passEnv: ['PASSED_ON'], workDir });
});
afterAll(() => bench.stop());

describe.concurrent.each(releases)('on $name', (engine) => {
  const component = (definition: Definition) => new Component(bench, engine, definition);

  it('evaluates outputs with their types, unknown parts and exact numbers', async () => {
    const root = `
      output "numbers" { value = [9007199254740993, 0.1, 0.5, -5, 1e30, 1 / 1073741824] }
      output "partly" { value = { zones = toset(["a"]), at = "at \${timestamp()}", __proto__ = true } }
      output "set" { value = toset(["a", timestamp()]) }
      output "secret" {
        value     = tomap({ "1" = "\\ufeff日本" })
        sensitive = true
      }`;
    const { outputs } = await resultOf(await component({ module: '', root }).startEvaluate(), 'evaluated');

    const digits = ['9007199254740993', '0.1', '0.5', '-5', `1${'0'.repeat(30)}`, '0.0000000009313225746154785'];
    const entries = [
      ['__proto__', { kind: 'bool', value: true }],
      ['at', { kind: 'unknown', type: 'string' }],
      ['zones', { kind: 'set', element: 'string', items: [text('a')] }],
    ];
    expect(outputs).toEqual([
      { name: 'numbers', sensitive: false, value: { kind: 'tuple', items: digits.map(number) } },
      { name: 'partly', sensitive: false, value: { kind: 'object', entries } },
      {
        name: 'secret',
        sensitive: true,
        value: { kind: 'map', element: 'string', entries: [['1', text('\ufeff日本')]] },
      },
      { name: 'set', sensitive: false, value: { kind: 'unknown', type: ['set', 'string'] } },
    ]);
  });

  it('applies the saved plan with late values and the ephemeral values of the apply', async () => {
    const app = component({
      root: `variable "token" { ephemeral = true }
        locals { late = templatefile("late.tftpl\${substr(timestamp(), 0, 0)}", {}) }`,
      call: 'token = var.token\n zone = local.late.zone',
      module: `variable "token" { ephemeral = true }
        variable "zone" { type = string }
        resource "terraform_data" "route" {
          input = var.zone
          lifecycle {
            precondition {
              condition     = substr(var.token, -5, 5) == (terraform.applying ? "apply" : "-plan")
              error_message = "Wrong phase."
            }
          }
        }
        output "zone" { value = terraform_data.route.input }
        output "nothing" { value = null }`,
      outputs: ['nothing', 'zone'],
    });
    // More than a pipe holds at once.
    const padding = 'x'.repeat(100_000);

    const planned = await app.plan({}, { ephemeral: { token: `${padding}-plan` } });
    expect(planned.view.resources).toMatchObject([{ address: 'terraform_data.route', actions: ['create'] }]);
    expect(planned.outputs.map(({ value }) => value.kind)).toEqual(['null', 'unknown']);
    expect(planned.diagnostics).toEqual([]);

    const lateValues = '${ { zone = "zone-1" } }';
    const { outputs, job } = await app.apply({ lateValues }, { ephemeral: { token: `${padding}-apply` } });
    expect(outputs.map(({ value }) => value)).toEqual([{ kind: 'null', type: 'dynamic' }, text('zone-1')]);
    const { id } = app.state.resources[0].instances[0].attributes;
    expect(job.events).toMatchObject([
      { address: 'terraform_data.route', action: 'create', step: 'started' },
      { address: 'terraform_data.route', step: 'finished', id },
    ]);
    expect(job.log).toContain('\nterraform_data.route: Creating...\n');
    expect(job.log + app.stored.uploads.at(-1)!.state).not.toContain('module.component');
  });

  it('carries files written at plan to an apply by another worker at the same path', async () => {
    const script = 'mkdir -p ../../../tmp && echo "echo made at plan" > ../../../tmp/run && chmod 755 ../../../tmp/run';
    const wrapper = join(temporaryDirectory(), 'engine');
    await writeFile(wrapper, `#!/bin/sh\n[ $1 = plan ] && { ${script}; rm ../app/stale; }\nexec ${engine.path} "$@"`, {
      mode: 0o755,
    });
    const planner = await bench.startWorker({ engines: [wrapper], workDir: worker.workDir });
    const command = '${path.module}/../../../tmp/run && test ! -e ${path.module}/stale';
    const app = component({
      module: provisioned('run', command, 'input = abspath(path.module)'),
      files: { 'app/stale': '' },
    });

    await app.plan({}, { pool: planner.pool });
    expect((await app.apply()).job.log).toContain('terraform_data.run (local-exec): made at plan\n');
    expect(readdirSync(worker.workDir)).not.toContain(app.directoryName);
  });

  it('shows a module only its sources and the allowed environment', async () => {
    const command = 'env; ls ..';
    const app = component({
      module: 'replaced by a patch',
      files: { 'prod.tfdeploy.hcl': '', 'main.tfcomponent.hcl': '', '.stackd/intruder.tf': 'not valid' },
      rootModule: {
        files: [
          { path: '../app/main.tf', text: 'module "far" {\n source = "example/far/null"\n version = "~> 1.0"\n}' },
        ],
        packages: [
          { archiveId: await archiveOf(bench, { 'main.tf': provisioned('look', command) }), directory: 'far' },
        ],
        modules: [{ key: 'component.far', source: 'example/far/null', version: '1.2.0', directory: 'far' }],
      },
    });
    const { job } = await app.deploy();

    const seen = job.log.replaceAll(/^.*\(local-exec\): /gm, '');
    expect(seen.split('\n')).toEqual(
      expect.arrayContaining(['PASSED_ON=yes', 'CHECKPOINT_DISABLE=1', 'main.tfcomponent.hcl']),
    );
    expect(seen).not.toMatch(/NOT_PASSED_ON|STACKD_|tfdeploy/);
    expect(app.state.resources[0].module).toBe('module.far');
  });

  it('keeps sensitive and ephemeral values out of the view, the log and the diagnostics', async () => {
    const app = component({
      providers: ['local'],
      files: { 'app/token': 'ephemeral-token-value', 'app/password': 'correct horse battery' },
      root: 'variable "token" { ephemeral = true }',
      module: `resource "local_sensitive_file" "key" {
          filename = "key"
          content  = file("\${path.module}/password")
        }
        ${provisioned('leak', 'cd ../app; fold -w 9 token; echo; base64 password; cat password; false', 'depends_on = [local_sensitive_file.key]')}`,
    });
    const ephemeral = { token: 'ephemeral-token-value' };
    const planned = await app.plan({}, { ephemeral });
    expect(planned.providers).toMatchObject([{ source: 'hashicorp/local', trustedBy: 'mirror' }]);
    const job = await app.startApply({}, { ephemeral });
    const { diagnostics } = await resultOf(job, 'failed');

    expect(diagnostics).toMatchObject([{ resource: 'terraform_data.leak', range: { filename: '../app/main.tf' } }]);
    expect(job.log).toContain('terraform_data.leak (local-exec): (redacted)\n');
    expect(JSON.stringify([planned.view, job.log, diagnostics])).not.toMatch(/ephemeral|token-va|horse|Y29ycmVj/);
    expect(app.resourceNames).toEqual(['key', 'leak']);
    expect(job.calls.lastIndexOf('POST state')).toBeLessThan(job.calls.indexOf('POST result'));
  });

  it('appends the values that the engine reports to a diagnostic', async () => {
    const module = `variable "port" {
        validation {
          condition     = var.port < 100
          error_message = "Too high."
        }
      }`;
    const { diagnostics } = await resultOf(await component({ module, call: 'port = 8200' }).startPlan(), 'failed');
    expect(diagnostics).toMatchObject([{ severity: 'error', range: { filename: 'main.tf' } }]);
    expect(diagnostics[0]!.detail).toMatch(/^Too high\.[^]*\n\nvar\.port is 8200$/);
  });
});

describe.concurrent('refusals', () => {
  const component = (definition: Definition) => new Component(bench, releases[0]!, definition);
  const module = 'resource "terraform_data" "a" {}';
  const reasonOf = async (job: Parameters<typeof resultOf>[0]) =>
    (await resultOf(job, 'failed')).diagnostics[0]!.detail;

  it('refuses to apply in another work directory than the plan had', async () => {
    const app = component({ module });
    await app.plan();
    const { pool } = await bench.startWorker();
    expect(await reasonOf(await app.startApply({}, { pool }))).toContain('give every worker the same --work-dir');
    expect(app.stored.uploads).toEqual([]);
  });

  it('refuses to apply a plan a second time', async () => {
    const app = component({ module });
    await app.deploy();
    expect(await reasonOf(await app.startApply())).toContain('The state has changed since the plan was made');
  });

  it("refuses a file that would lie outside the job's directory", async () => {
    const files = [{ path: `${'../'.repeat(10)}escaped`, text: '' }];
    const job = await component({ module, rootModule: { files } }).startPlan();
    expect(await reasonOf(job)).toContain("leads out of the job's directory");
    expect(readdirSync(worker.workDir)).not.toContain('escaped');
  });

  it('fails a plan whose bundle the server refuses', async () => {
    const refuse = (call: string) => (call === 'PUT plan' ? 'plan_holds_token' : undefined);
    expect(await reasonOf(await component({ module }).startPlan({}, { refuse }))).toBe('Refused: plan_holds_token.');
  });

  it('does not start with a token that the server refuses', async () => {
    await expect(bench.startWorker({ workerToken: 'wrong' })).rejects.toMatchObject({ code: 'unauthenticated' });
  });
});
