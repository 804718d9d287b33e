// npm run bench:fairness. Times a one-component run alone, and then beside a stack that applies 300 deployments.
import { spawn } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { StackdClient } from '#contracts';
import { packUpload } from '#sources';
import { root } from '../scripts/shell.mjs';
import { median } from './median.mjs';
import { startService } from './processes.mjs';

const DEPLOYMENTS = 300;
const REPEATS = 7;
const MAX_RATIO = 3;
const STACKD = path.join(root, 'dist/apps/cli/src/main.js');

const { values } = parseArgs({ options: { concurrency: { type: 'string' } } });
const scratch = mkdtempSync(path.join(tmpdir(), 'bench-'));
// As root, PostgreSQL runs as another user.
chmodSync(scratch, 0o711);
const env = {
  PATH: `${path.join(root, '.tools/bin')}${path.delimiter}${process.env.PATH}`,
  HOME: scratch,
  CHECKPOINT_DISABLE: '1',
  STACKD_DATA_DIR: path.join(scratch, 'data'),
  STACKD_CONCURRENCY: values.concurrency,
};
const flags = ['--port=0', '--engine=terraform', '--sandbox=on', '--sandbox-network=isolated'];
const daemon = await startService(process.execPath, [STACKD, 'dev', ...flags], env, /stackd is ready/);
const { url, token } = JSON.parse(readFileSync(path.join(env.STACKD_DATA_DIR, 'daemon.json'), 'utf8'));
const client = new StackdClient({ url, token });

/** Its one resource is replaced at each run. */
function writeStack(name, deployments) {
  const folder = path.join(scratch, name);
  mkdirSync(path.join(folder, 'app'), { recursive: true });
  const write = (file, text) => writeFileSync(path.join(folder, file), text);
  write('app/main.tf', 'resource "terraform_data" "this" { triggers_replace = timestamp() }');
  write('main.tfcomponent.hcl', 'component "app" { source = "./app" }');
  write('main.tfdeploy.hcl', Array.from({ length: deployments }, (_, n) => `deployment "d${n}" {}\n`).join(''));
  return folder;
}

/** Seconds from the request to the run's end. */
async function timeApply(configurationId) {
  const start = performance.now();
  const { runs } = await client.startRuns('small', { configurationId, operation: 'apply', autoApprove: true });
  let status;
  for await (const event of client.events(runs[0].id)) if (event.type === 'run') status = event.status;
  if (status !== 'applied') throw new Error(`The small run ended as ${status}.`);
  return (performance.now() - start) / 1000;
}

async function timeApplies(label, configurationId) {
  const times = [];
  while (times.length < REPEATS) times.push(await timeApply(configurationId));
  console.log(`${label}: median ${median(times).toFixed(2)} s of ${times.map((each) => each.toFixed(2)).join(', ')}`);
  return median(times);
}

async function countOf(items) {
  let count = 0;
  for await (const _ of items) count++;
  return count;
}

let large;
try {
  await client.createStack({ name: 'small' });
  const { id } = await client.upload('small', await packUpload(writeStack('small', 1)));
  await timeApply(id);
  const alone = await timeApplies('Alone', id);

  // Another person, with a rate limit of their own, whose command follows all the runs.
  const other = await client.access.createToken({ name: 'other', role: 'admin', stacks: null });
  const options = {
    cwd: writeStack('large', DEPLOYMENTS),
    env: { ...env, STACKD_URL: url, STACKD_TOKEN: other.token },
  };
  large = spawn(process.execPath, [STACKD, 'apply', '--auto-approve'], {
    ...options,
    stdio: ['ignore', 'ignore', 'ignore'],
  });
  const hasJobs = async () => {
    for await (const { queued } of client.queues()) if (queued > 0) return true;
    return large.exitCode !== null;
  };
  while (!(await hasJobs())) await sleep(50);
  const beside = await timeApplies(`Beside ${DEPLOYMENTS} deployments`, id);

  const applied = await countOf(client.allRuns({ stack: 'large', status: 'applied' }));
  console.log(`${(beside / alone).toFixed(2)} times as long. Of the ${DEPLOYMENTS}, ${applied} had applied by then.`);
  if (large.exitCode !== null) throw new Error('The large stack ended before the measurement did.');
  if (beside > MAX_RATIO * alone) process.exitCode = 1;
} finally {
  large?.kill('SIGKILL');
  await daemon.stop();
  rmSync(scratch, { recursive: true, force: true });
}
