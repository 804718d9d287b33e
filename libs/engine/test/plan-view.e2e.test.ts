import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Engine, EngineLayout, identifyEngine, processContextOf, Transcript, viewOfPlan } from '#engine';
import { plannedModule } from '../../../test/gateway/support/planned-module.js';
import { temporaryDirectory, writeStackFiles } from '../../../test/support/stack-files.js';
import { engines } from '../../../test/support/tools.js';

const ROOT = `module "component" { source = "./app" }
  output "secret" {
    value     = module.component.secret
    sensitive = true
  }
  output "_stackd_own" { value = timestamp() }`;

const module = (version: number) => `
  resource "terraform_data" "a" {
    input            = { password = sensitive("hunter-${version}"), size = 900719925474099${version} }
    triggers_replace = ${version}
  }
  output "secret" { value = "output-${version}" }`;

const entry = (diff: any, ...keys: string[]) =>
  keys.reduce((parent, key) => parent.entries.find((each: any) => each.key === key).diff, diff);

describe.each(engines)('the view of a plan by $name', ({ path }) => {
  async function prepare(text: string) {
    const root = await writeStackFiles({ 'main.tf': ROOT, 'app/main.tf': text });
    const layout = new EngineLayout(root, temporaryDirectory());
    layout.prepare([{ key: 'component', source: './app', directory: 'app' }]);
    const transcript = new Transcript({ log: () => {}, resource: () => {} });
    const stop = { interrupt: new AbortController().signal, kill: new AbortController().signal };
    return {
      root,
      engine: new Engine({ path, context: processContextOf({ layout, inside: layout }, []), stop, transcript }),
    };
  }

  it('has exact numbers and the cause of a replacement, and no sensitive value', async () => {
    const { root, engine } = await prepare(module(3));
    await engine.plan('normal', undefined);
    await engine.apply(undefined);
    await writeFile(join(root, 'app/main.tf'), module(5));
    expect(await engine.plan('normal', undefined)).toEqual({ hasChanges: true });
    const view = viewOfPlan(await engine.show(), engine);

    expect(view.resources).toMatchObject([
      { address: 'terraform_data.a', actions: ['delete', 'create'], reason: 'replace_because_cannot_update' },
    ]);
    const { diff } = view.resources[0]!;
    expect(entry(diff, 'input', 'size')).toMatchObject({
      before: { text: '9007199254740993' },
      after: { text: '9007199254740995' },
    });
    expect(entry(diff, 'triggers_replace').forcesReplacement).toBe(true);
    expect(entry(diff, 'id').after).toEqual({ kind: 'unknown' });
    expect(view.outputs).toMatchObject([{ name: 'secret', diff: { action: 'update', after: { kind: 'sensitive' } } }]);
    expect(JSON.stringify(view)).not.toMatch(/hunter|output-\d/);
  });

  it('shows a write-only argument as such', async ({ onTestFinished }) => {
    // Planning a new secret asks Vault for nothing that matters.
    const vault = createServer((_, response) => response.end('{"data":{}}'));
    await once(vault.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void vault.close());
    const { plan } = await plannedModule(await identifyEngine(path), ['hashicorp/vault']);
    const { show, schemas } = await plan(
      `provider "vault" {
        address          = "http://127.0.0.1:${(vault.address() as AddressInfo).port}"
        token            = "unused"
        skip_child_token = true
      }
      resource "vault_kv_secret_v2" "a" {
        count                = 1
        namespace            = null
        mount                = "kv"
        name                 = "a"
        data_json_wo         = jsonencode({ key = "unseen" })
        data_json_wo_version = 1
      }`,
    );
    const json = await show();
    const view = viewOfPlan(json, schemas);
    expect(entry(view.resources[0]!.diff, 'data_json_wo').after).toEqual({ kind: 'write-only' });
    expect(JSON.stringify(view)).not.toContain('unseen');

    // The name has no say.
    const other = { schemaOf: () => ({ sensitive: [], writeOnly: ['namespace'] }) };
    const { diff } = viewOfPlan(json, other).resources[0]!;
    expect(entry(diff, 'namespace').after).toEqual({ kind: 'write-only' });
    expect(JSON.stringify(diff)).not.toContain('"data_json_wo"');
  });
});
