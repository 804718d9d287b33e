import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { REGISTRY_HOSTS } from '#contracts';
import { linkProviders, ProviderStore, writeLockFile } from '#providers';
import { engines, tools } from '../../../test/support/tools.js';
import { PLATFORM } from '../src/address.js';
import { folderWith } from './support.js';

const requiring = (source: string, version: string) =>
  `terraform {\n  required_providers {\n    p = { source = "${source}", version = "${version}" }\n  }\n}\n`;

describe.each(engines)('$name', ({ name: engine, path: program }) => {
  const run = async (cwd: string, ...args: string[]) => {
    const env = { PATH: process.env.PATH, HOME: cwd, CHECKPOINT_DISABLE: '1', TF_DATA_DIR: path.join(cwd, 'data') };
    return (await promisify(execFile)(program, args, { cwd, env })).stdout;
  };

  it('plans, and applies the saved plan, with linked providers and no init', async () => {
    const main = `${requiring('hashicorp/random', '~> 3.0')}resource "random_id" "a" {\n  provider = p\n  byte_length = 2\n}\n`;
    const store = new ProviderStore({ directory: folderWith(), mirror: tools.providerMirror });
    const request = { engine, requirements: [{ source: 'hashicorp/random', constraints: ['~> 3.0'] }] };
    const [planning, applying] = [folderWith({ 'main.tf': main }), folderWith({ 'main.tf': main })];

    const provided = await store.provide(request);
    linkProviders(provided, { rootDirectory: planning, dataDirectory: path.join(planning, 'data') });
    await run(planning, 'plan', `-out=${applying}/plan`);
    const exact = await store.provide({ ...request, exact: provided });
    linkProviders(exact, { rootDirectory: applying, dataDirectory: path.join(applying, 'data') });
    expect(await run(applying, 'apply', '-no-color', 'plan')).toContain('1 added');
  });

  const files = { 'terraform-provider-widget_v1.2.0': 'program', LICENSE: 'text', 'docs/é b.md': 'a', 'docs.txt': 'b' };
  const folder = `${REGISTRY_HOSTS[engine]}/acme/widget`;
  const entries = Object.entries(files);
  const layouts = {
    unpacked: Object.fromEntries(entries.map(([name, text]) => [`${folder}/1.2.0/${PLATFORM}/${name}`, text])),
    packed: {
      [`${folder}/terraform-provider-widget_1.2.0_${PLATFORM}.zip`]: zipSync(
        Object.fromEntries(entries.map(([name, text]) => [name, strToU8(text)])),
      ),
    },
  };

  it.each(['unpacked', 'packed'] as const)('finds nothing to change in a lock file for a mirror %s', async (layout) => {
    const constraint = '!= 1.1, ~> 1, >= 1, ~> 1.2.0, 1.2, <= 1.2, ~> 1.2, >= 1.2, <2';
    const directory = folderWith({ 'main.tf': requiring('acme/widget', constraint) });
    const mirror = folderWith(layouts[layout]);
    const requirements = [{ source: 'acme/widget', constraints: [constraint] }];
    const { file } = await writeLockFile({ directory, requirements, engine, mirror });
    const written = readFileSync(file, 'utf8');
    await run(directory, 'init', `-plugin-dir=${mirror}`);
    expect(readFileSync(file, 'utf8')).toBe(written);
  });
});
