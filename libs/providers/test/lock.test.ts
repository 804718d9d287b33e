import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { writeLockFile } from '#providers';
import { PLATFORM } from '../src/address.js';
import { folderWith, lockOf, needs, OPENTOFU, registries, TERRAFORM, widget } from './support.js';

const [v1, v2, other] = [widget('1.0.0'), widget('2.0.0'), widget('1.0.0', 'another build')];

async function setUp(lockFile: string, ...served: Parameters<typeof registries>) {
  const directory = folderWith(lockFile ? { '.terraform.lock.hcl': lockFile } : {});
  const { registryHosts, requests } = await registries(...served);
  return {
    requests,
    lock: (request = {}) =>
      writeLockFile({ directory, requirements: needs(), engine: 'terraform', registryHosts, ...request }),
    text: () => readFileSync(path.join(directory, '.terraform.lock.hcl'), 'utf8'),
  };
}

it('locks the newest version that fits, for each platform', async () => {
  const { lock, text } = await setUp('', [v1, v2, { ...other, platform: 'plan9_arm' }]);
  const result = await lock({ requirements: needs('< 2'), platforms: [PLATFORM, 'plan9_arm'] });
  expect(result).toMatchObject({ changed: true, providers: [{ version: '1.0.0' }] });
  for (const part of [v1.h1, v1.zh, other.h1, other.zh, 'constraints = "< 2.0.0"']) expect(text()).toContain(part);
});

it("records every platform's zip hash, and downloads only one", async () => {
  const { lock, text, requests } = await setUp('', [v1, { ...other, platform: 'plan9_arm' }]);
  await lock({ platforms: ['plan9_arm'] });
  for (const part of [v1.zh, other.zh, other.h1]) expect(text()).toContain(part);
  expect(requests().filter((url) => url.endsWith('.zip'))).toHaveLength(1);
});

it('adds this platform to an entry that has only another, as a worker advises', async () => {
  const { lock, text } = await setUp(lockOf('1.0.0', [other.h1, other.zh]), [v1, { ...other, platform: 'plan9_arm' }]);
  await lock({ platforms: [PLATFORM] });
  for (const part of [v1.h1, v1.zh, other.h1]) expect(text()).toContain(part);
});

it('does not add a package that took the place of a locked one', async () => {
  const { lock } = await setUp(lockOf('1.0.0', [v2.zh, other.zh]), [v1, { ...other, platform: 'plan9_arm' }]);
  await expect(lock({ platforms: [PLATFORM] })).rejects.toThrow('has a locked hash');
});

it('leaves an entry that fits alone, until an upgrade', async () => {
  const before = lockOf('1.0.0', [v1.h1]);
  const { lock, text, requests } = await setUp(before, [v1, v2]);
  expect([(await lock()).changed, text(), requests()]).toEqual([false, before, []]);
  expect((await lock({ upgrade: true })).providers).toMatchObject([{ version: '2.0.0', previousVersion: '1.0.0' }]);
  expect(text()).not.toContain(v1.h1);
});

it('replaces an entry that a constraint rules out', async () => {
  const { lock } = await setUp(lockOf('1.0.0', [v1.h1]), [v1, v2]);
  expect((await lock({ requirements: needs('> 1') })).providers).toMatchObject([{ version: '2.0.0' }]);
});

it.each([
  ['< 2', '1.0.0'],
  ['0.5.0', '2.0.0'],
])("follows a module's pin %s only if it can", async (constraint, version) => {
  const { lock } = await setUp('', [v1, v2]);
  const requirements = needs('>= 1').map((each) => ({ ...each, pins: [{ constraint }] }));
  expect((await lock({ requirements })).providers).toMatchObject([{ version }]);
});

it("renews for OpenTofu at the same version, and keeps Terraform's entry", async () => {
  const { lock, text } = await setUp(lockOf('1.0.0', [v1.h1]), [], [other, v2]);
  await lock({ engine: 'opentofu' });
  for (const part of [TERRAFORM, v1.h1, OPENTOFU, other.h1]) expect(text()).toContain(part);
});

it.each([
  [{ platforms: [PLATFORM] }, 'has a locked hash'],
  [{ platforms: ['plan9_arm'] }, 'has no package of version 1.0.0 for plan9_arm'],
  [{ platforms: ['../x'] }, 'Invalid platform'],
  [{ requirements: needs('> 5') }, 'The newest is 1.0.0'],
])('leaves the file alone if it cannot lock %j', async (request, reason) => {
  const before = lockOf('1.0.0', [v1.h1]);
  const { lock, text } = await setUp(before, [other]);
  await expect(lock(request)).rejects.toThrow(reason);
  expect(text()).toBe(before);
});
