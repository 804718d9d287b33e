import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { conda, install, isUpToDate, pinned } from './conda.mjs';
import { showClaims } from './demo-claims.mjs';
import { onPath, root } from './shell.mjs';

const stackd = path.join(root, 'dist/apps/cli/src/main.js');
const engineFlags = chooseEngine();
const dataDirectory = mkdtempSync(path.join(tmpdir(), 'stackd-demo-'));
// Settings meant for another installation must not steer the demo, least of all to that installation.
const foreign = Object.entries(process.env).filter(([name]) => !name.startsWith('STACKD_'));
const env = { ...Object.fromEntries(foreign), STACKD_DATA_DIR: dataDirectory };
for (const [program, name] of Object.entries({ bwrap: 'bubblewrap', pasta: 'passt' })) {
  if (conda && process.platform === 'linux' && !onPath(program)) env.PATH += path.delimiter + programsOf(name);
}

heading('stackd dev');
const daemon = start(['dev', '--port', '0', ...engineFlags], 'pipe');
const ended = once(daemon, 'exit');
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => daemon.kill());
try {
  await untilReady();
  const server = JSON.parse(readFileSync(path.join(dataDirectory, 'daemon.json'), 'utf8'));
  heading('stackd apply examples/quickstart --auto-approve');
  const [status] = await once(start(['apply', 'examples/quickstart', '--auto-approve']), 'exit');
  if (status !== 0) throw new Error('The quick start did not apply.');
  heading('The identity tokens of the run, from GET /v1/runs/:id/jobs');
  await showClaims(server, 'quickstart');
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  daemon.kill();
  await ended;
  rmSync(dataDirectory, { recursive: true, force: true });
}

function start(args, stdout = 'inherit') {
  return spawn(process.execPath, [stackd, ...args], { cwd: root, env, stdio: ['ignore', stdout, 'inherit'] });
}

function heading(text) {
  console.log(`\n── ${text}\n`);
}

/** With no flag, `stackd dev` takes the engines on PATH, or else downloads one. */
function chooseEngine() {
  if (!conda || ['terraform', 'tofu'].some(isFitEngine)) return [];
  return ['--engine', path.join(programsOf('opentofu'), 'tofu')];
}

/** Installs one of the pinned packages, and gives the folder of its programs. */
function programsOf(name) {
  const prefix = path.join(root, 'node_modules/.cache', `demo-${name}`);
  const packages = pinned.filter((each) => each.startsWith(`${name}=`));
  if (!isUpToDate(prefix, packages)) install(prefix, packages);
  return path.join(prefix, 'bin');
}

function isFitEngine(name) {
  if (!onPath(name)) return false;
  const { stdout } = spawnSync(name, ['version'], { env: { ...process.env, CHECKPOINT_DISABLE: '1' } });
  const [, major, minor] = /v(\d+)\.(\d+)/.exec(String(stdout)) ?? [];
  return Number(major) > 1 || Number(minor) >= 11;
}

/** Shows the start-up message up to its advice, which the demo goes on to follow. */
async function untilReady() {
  for await (const line of createInterface({ input: daemon.stdout })) {
    if (line.startsWith('Try it')) return void setImmediate(() => daemon.stdout.resume());
    console.log(line);
  }
  throw new Error('stackd dev did not start.');
}
