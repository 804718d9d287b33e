import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { afterEach, expect, it, vi } from 'vitest';
import {
  folderWith,
  lockOf,
  OPENTOFU,
  registryRoutes,
  TERRAFORM,
  widget,
} from '../../../libs/providers/test/support.js';
import { serveRoutes } from '../../../libs/sources/test/support.js';
import { registryCredentials } from '../src/registry-credentials.js';
import { stackd } from './support/command-line.js';

afterEach(() => vi.unstubAllEnvs());

const [v1, v2] = [widget('1.0.0'), widget('2.0.0')];
const lockIn = (folder: string) => readFileSync(path.join(folder, '.terraform.lock.hcl'), 'utf8');
const requiring = (source: string) => `required_providers {\n  widget = { source = "${source}" }\n}\n`;

/** A private registry has the provider, and a module that caps its version. */
async function stackWithRemoteModule(more = {}) {
  const routes = await registryRoutes([v1, v2]);
  const { host, url } = await serveRoutes(routes, { token: 'sesame' });
  const open = await serveRoutes(routes);
  const source = `${open.host}/acme/widget`;
  const module = `terraform {\n  required_providers {\n    widget = { source = "${source}", version = "< 2" }\n  }\n}\n`;
  routes['/net.zip'] = zipSync({ 'main.tf': strToU8(module) });
  const components = `${requiring(source)}component "net" {\n  source = "${url}/net.zip"\n}\n`;
  return { host, folder: folderWith({ 'main.tfcomponent.hcl': components, ...more }) };
}

it('locks a version that a remote module allows', async () => {
  const { host, folder } = await stackWithRemoteModule();
  const file = path.join(folderWith({ file: `\uFEFF${JSON.stringify({ [host]: { token: 'sesame' } })}` }), 'file');
  const { json } = await stackd(['lock', folder, '--registry-credentials-file', file, '--json']);
  expect(json()).toMatchObject({ providers: [{ version: '1.0.0' }], unchecked: [] });
});

it('says which module it cannot fetch, and keeps the entries that it may need', async () => {
  const { folder } = await stackWithRemoteModule({ '.terraform.lock.hcl': lockOf('3.0.0', [v1.h1]) });
  const { status, stdout } = await stackd(['lock', folder]);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/net\.zip: .* status 401[^]*required_providers/)]);
  expect(lockIn(folder)).toMatch(/"2\.0\.0"[^]*"3\.0\.0"/);
});

it.each([
  { program: 'tofu', lockFile: '', host: OPENTOFU },
  { program: 'terraform', lockFile: '', host: TERRAFORM },
  { program: 'tofu', lockFile: lockOf('1.0.0', []), host: TERRAFORM },
])('with $program on PATH, locks for $host (%#)', async ({ program, lockFile, host }) => {
  const bin = folderWith({ [program]: '' });
  chmodSync(path.join(bin, program), 0o755);
  vi.stubEnv('PATH', bin);
  const folder = folderWith({ 'main.tfcomponent.hcl': requiring('acme/widget'), '.terraform.lock.hcl': lockFile });
  const { json } = await stackd(['lock', folder, '--provider-mirror', folderWith(v1.packed()), '--json']);
  expect(json().providers).toMatchObject([{ address: `${host}/acme/widget` }]);
});

it("takes the engines' own tokens", () => {
  const credentials = { 'a.example': { token: 'stored' }, 'b-c.example': { token: 'stored' } };
  const HOME = folderWith({ '.terraform.d/credentials.tfrc.json': JSON.stringify({ credentials }) });
  expect(registryCredentials({ HOME, TF_TOKEN_b__c_example: 'given' }, undefined)).toEqual({
    'a.example': { token: 'stored' },
    'b-c.example': { token: 'given' },
  });
});
