import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { temporaryDirectory, writeStackFiles } from '../../../../test/support/stack-files.js';
import { findPostgres } from '../../src/daemon/postgres/installation.js';

let home: string;
const at = (name: string) => path.join(home, name);
const find = (search = {}) => findPostgres({ programs: at('programs'), say: () => {}, ...search }, [at('system')]);

async function script(name: string, body: string) {
  await writeStackFiles({ [name]: `#!/bin/sh\n${body}\n` }, home);
  chmodSync(at(name), 0o755);
}

async function installation(folder: string, version: string) {
  await script(`${folder}/postgres`, `echo 'postgres (PostgreSQL) ${version}'`);
  await script(`${folder}/initdb`, '');
}

beforeEach(() => {
  home = temporaryDirectory();
  vi.stubEnv('PATH', at('path'));
});
afterEach(() => void vi.unstubAllEnvs());

it('prefers PATH, then the newest that the system has', async () => {
  await installation('system/15/bin', '15.4');
  await installation('system/17/bin', '17.1');
  expect(await find()).toMatchObject({ major: 17 });
  await installation('path', '16.2');
  expect(await find()).toMatchObject({ major: 16 });
});

it('keeps to the major version that made the cluster', async () => {
  await installation('path', '17.1');
  await installation('system/postgresql@15/bin', '15.4');
  expect(await find({ major: 15 })).toMatchObject({ major: 15 });
  await expect(find({ major: 16 })).rejects.toThrow('apt install postgresql-16');
  await expect(find({ major: 15, given: at('path') })).rejects.toThrow(/holds PostgreSQL 17.* of PostgreSQL 15/);
});

it('gives the commands to install one when there is none that is new enough', async () => {
  await installation('path', '9.6.24');
  await expect(find()).rejects.toThrow(/apt install postgresql\n[^]*brew install[^]*--postgres-bin/);
});

it("installs conda-forge's once, and again only if that failed", async () => {
  await script('path/micromamba', 'echo no network >&2; exit 1');
  await expect(find()).rejects.toThrow(/no network[^]*apt install/);

  await script('path/micromamba', `echo "$@" >> "${at('calls')}"; /bin/mkdir "$8"`);
  const prefix = at('programs/postgresql-18');
  expect(await find()).toEqual({ bin: path.join(prefix, 'bin'), major: 18 });
  await find({ major: 18 });
  expect(readFileSync(at('calls'), 'utf8')).toBe(
    `create --yes --quiet --override-channels --channel conda-forge --prefix ${prefix} postgresql=18\n`,
  );
});
