import { cpSync, existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { repository, stackd } from './support/cli.js';
import { startDev } from './support/daemon.js';
import { startProcess } from './support/process.js';
import { temporaryDirectory } from './support/stack-files.js';
import { tools } from './support/tools.js';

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
  'runs the quick start and serves the console when installed from npm pack',
  { timeout: INSTALL_TIME_LIMIT_MS },
  async () => {
    const prefix = temporaryDirectory();
    // Packs the build that the other tests are using. The scripts would replace it under them.
    await sh(repository, 'npm', 'pack', '--ignore-scripts', '--pack-destination', prefix);
    const [tarball] = readdirSync(prefix);
    await sh(prefix, 'npm', 'install', '--global', '--prefix', prefix, ...QUICKLY, `./${tarball}`);

    await runsTheQuickStart(path.join(prefix, 'bin/stackd'), path.join(prefix, 'lib/node_modules/stackd'));
    expect(readdirSync(path.join(prefix, 'lib/node_modules/stackd/node_modules'))).not.toContain('react');
  },
);

it(
  'runs the quick start and serves the console when installed from a git URL',
  { timeout: INSTALL_TIME_LIMIT_MS },
  async () => {
    // The working tree rather than HEAD, so that a change is tested before it is committed.
    const origin = temporaryDirectory();
    const listed = await sh(repository, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of listed.split('\0').filter((each) => each && existsSync(path.join(repository, each)))) {
      cpSync(path.join(repository, file), path.join(origin, file));
    }
    await sh(origin, 'git', 'init');
    await sh(origin, 'git', 'add', '.');
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    await sh(origin, 'git', ...identity, 'commit', '--message', 'Snapshot');

    const prefix = temporaryDirectory();
    await sh(prefix, 'npm', 'install', '--prefix', prefix, ...QUICKLY, `git+file://${origin}`);

    await runsTheQuickStart(path.join(prefix, 'node_modules/.bin/stackd'), path.join(prefix, 'node_modules/stackd'));
  },
);
