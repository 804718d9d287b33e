import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { repository, stackd } from './support/cli.js';
import { type Dev, startDev } from './support/daemon.js';
import { startProcess } from './support/process.js';
import { temporaryDirectory, writeStackFiles } from './support/stack-files.js';
import { tools } from './support/tools.js';
import { TWO_ROUNDS } from './support/two-rounds.js';
import { compileAsUser } from './support/typescript.js';

const INSTALL_TIME_LIMIT_MS = 600_000;
const QUICKLY = ['--prefer-offline', '--no-audit', '--no-fund'];

async function sh(cwd: string, program: string, ...args: string[]) {
  // npm needs the developer's own registry and proxy settings.
  const { status, stdout, stderr } = await startProcess(program, args, { cwd, env: process.env }).result();
  expect(status, stderr).toBe(0);
  return stdout;
}

async function runsTheQuickStart(program: string, installed: string) {
  const dev = await startDev({ engine: tools.tofu, program });
  onTestFinished(async () => {
    await dev.stop();
    // Its many files would otherwise hold up the end of the whole run.
    await rm(installed, { recursive: true });
  });
  const { json } = await stackd(['apply', path.join(installed, 'examples/quickstart'), '--auto-approve', '--json'], {
    program,
    env: { STACKD_DATA_DIR: dev.dataDir },
  });
  expect(json).toMatchObject({ diagnostics: [], runs: [{ status: 'applied', rounds: 1 }] });
  expect(json.runs[0].changes).toHaveLength(3);
  await servesTheConsole(`${dev.url}/runs/${json.runs[0].id}`);
  return dev;
}

/** From a folder beside the `node_modules` that has the package, as in a user's own project. */
async function appliesWithTheClient({ url, token }: Dev, cwd: string) {
  const examples = path.join(cwd, 'node_modules/stackd/examples');
  cpSync(path.join(examples, 'client/apply.mjs'), path.join(cwd, 'apply.mjs'));
  writeFileSync(
    path.join(cwd, 'typed.mts'),
    `import type { Run } from 'stackd/client';\n// @ts-expect-error\nexport const status: Run['status'] = 'launched';`,
  );
  await compileAsUser(cwd, '--noEmit', '--checkJs', 'apply.mjs', 'typed.mts');

  const apply = async (folder: string, stack: string) => {
    const env = { STACKD_URL: url, STACKD_TOKEN: token };
    const result = await startProcess(process.execPath, ['apply.mjs', folder, stack, 'dev'], { cwd, env }).result();
    return result.stdout + result.stderr;
  };
  expect(await apply(path.join(examples, 'quickstart'), 'first')).toMatch(/^Round 1: 3 to add.*\nThe run is applied/);
  expect(await apply(await writeStackFiles(TWO_ROUNDS), 'second')).toMatch(/^Round 1.*\nRound 2.*\nThe run is applied/);
}

async function servesTheConsole(link: string) {
  const page = await fetch(link);
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
  const types: (string | null)[] = [];
  for (const [asset] of (await page.text()).matchAll(/\/assets\/[\w.-]+/g)) {
    types.push((await fetch(new URL(asset, link), { method: 'HEAD' })).headers.get('content-type'));
  }
  expect(types.join()).toContain('javascript');
  expect(types.join()).toContain('text/css');
}

it(
  'runs the quick start, serves the console and exports the client when installed from npm pack',
  { timeout: INSTALL_TIME_LIMIT_MS },
  async () => {
    const prefix = temporaryDirectory();
    // Packs the build that the other tests are using. The scripts would replace it under them.
    await sh(repository, 'npm', 'pack', '--ignore-scripts', '--pack-destination', prefix);
    const [tarball] = readdirSync(prefix);
    await sh(prefix, 'npm', 'install', '--global', '--prefix', prefix, ...QUICKLY, `./${tarball}`);

    const dev = await runsTheQuickStart(path.join(prefix, 'bin/stackd'), path.join(prefix, 'lib/node_modules/stackd'));
    await appliesWithTheClient(dev, path.join(prefix, 'lib'));
    expect(await sh(repository, path.join(prefix, 'bin/stackd'), 'fmt', '--check', 'examples')).toBe('');
    expect(readdirSync(path.join(prefix, 'lib/node_modules/stackd/node_modules'))).not.toContain('react');
  },
);
