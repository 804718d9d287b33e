// npm run bench -- [--engine terraform|tofu] [--repeat N] [--concurrency N] [--against terragrunt|host-network] [WORKLOAD...]
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { install, isUpToDate } from '../scripts/conda.mjs';
import { fail, root } from '../scripts/shell.mjs';
import { prepareTerragrunt, startStackd } from './contenders.mjs';
import { median } from './median.mjs';
import { startService } from './processes.mjs';
import { WORKLOADS } from './workloads.mjs';

const TERRAGRUNT = ['terragrunt=1.0.6'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engine: { type: 'string', default: 'terraform' },
    against: { type: 'string', default: 'terragrunt' },
    repeat: { type: 'string', default: '3' },
    concurrency: { type: 'string', default: String(availableParallelism()) },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(WORKLOADS);
if (!names.every((name) => name in WORKLOADS)) fail(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`);
if (!['terragrunt', 'host-network'].includes(values.against)) fail('--against is terragrunt or host-network.');

const rival = path.join(root, 'node_modules/.cache/bench');
if (values.against === 'terragrunt' && !isUpToDate(rival, TERRAGRUNT)) install(rival, TERRAGRUNT);
const programs = path.join(root, '.tools/bin');
const scratch = mkdtempSync(path.join(tmpdir(), 'bench-'));
// As root, PostgreSQL runs as another user.
chmodSync(scratch, 0o711);
const setting = {
  scratch,
  engine: path.join(programs, values.engine),
  mirror: path.join(root, '.tools/plugins'),
  terragrunt: path.join(rival, 'bin/terragrunt'),
  concurrency: values.concurrency,
  env: {
    PATH: `${programs}${path.delimiter}${process.env.PATH}`,
    HOME: scratch,
    CHECKPOINT_DISABLE: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
  },
};

const motoFlags = ['--host=127.0.0.1', '--port=0'];
const moto = await startService(
  path.join(programs, 'moto_server'),
  motoFlags,
  setting.env,
  /http:\/\/127\.0\.0\.1:\d+/,
);
try {
  console.log(`${values.engine}, concurrency ${values.concurrency}, medians of ${values.repeat}`);
  for (const name of names) await run(name, moto.match[0]);
} finally {
  await moto.stop();
  rmSync(scratch, { recursive: true, force: true });
}

async function run(name, endpoint) {
  const stackd = await startStackd(setting);
  try {
    const usual = WORKLOADS[name].compared ? compare : runAlone;
    const table = await (values.against === 'host-network' ? compareNetworks : usual)(stackd, name, endpoint);
    console.log(`\n${name}`);
    console.table(table);
    console.log(`The server's peak: ${Math.round(stackd.serverPeak())} MB`);
  } finally {
    await stackd.stop();
  }
}

async function compare(stackd, name, endpoint) {
  const round = async (weighed) => ({
    theirs: await deployAndPlan(prepareTerragrunt(setting, name, endpoint, weighed)),
    ours: await deployAndPlan(stackd.prepare(name, endpoint, weighed)),
  });
  const first = stackd.prepare(name, endpoint);
  const cold = await first.deploy();
  // Sampling takes CPU in proportion to the memory sampled, so it has a round of its own.
  const memory = await round(true);
  const timed = await repeatedly(() => round(false));
  const validations = await repeatedly(first.validate);

  const seconds = (who, step) => median(timed.map((each) => each[who][step].seconds));
  const times = (ours, theirs) => ({
    'stackd s': rounded(ours),
    'Terragrunt s': rounded(theirs),
    ratio: rounded(ours / theirs),
  });
  const row = (step) => ({
    ...times(seconds('ours', step), seconds('theirs', step)),
    'stackd MB': Math.round(memory.ours[step].megabytes),
    'Terragrunt MB': Math.round(memory.theirs[step].megabytes),
  });
  return {
    'first deploy': row('deploy'),
    'plan, no changes': row('plan'),
    'cold store': times(cold.seconds, seconds('theirs', 'deploy')),
    validate: { 'stackd s': rounded(median(validations.map((each) => each.seconds))) },
  };
}

/** What network isolation costs. The two daemons take turns to go first, after a round that warms them up. */
async function compareNetworks(isolated, name, endpoint) {
  const host = await startStackd({ ...setting, network: 'host' });
  const turns = Object.entries({ isolated, host });
  const round = async () => {
    const times = {};
    for (const [who, stackd] of turns) times[who] = await deployAndPlan(stackd.prepare(name, endpoint));
    turns.reverse();
    return times;
  };
  try {
    await round();
    const timed = await repeatedly(round);
    const row = (step) => {
      const costs = timed.map((each) => 100 * (each.isolated[step].seconds / each.host[step].seconds - 1));
      return {
        'isolated s': rounded(median(timed.map((each) => each.isolated[step].seconds))),
        'host s': rounded(median(timed.map((each) => each.host[step].seconds))),
        'cost %': rounded(median(costs)),
        'least %': rounded(Math.min(...costs)),
        'most %': rounded(Math.max(...costs)),
      };
    };
    return { 'first deploy': row('deploy'), 'plan, no changes': row('plan') };
  } finally {
    await host.stop();
  }
}

/** The large workloads take minutes, so they run once. */
async function runAlone(stackd, name, endpoint) {
  const stack = stackd.prepare(name, endpoint, true);
  const row = ({ seconds, megabytes }) => ({ 'stackd s': rounded(seconds), 'stackd MB': Math.round(megabytes) });
  return {
    'first deploy': row(await stack.deploy()),
    'plan, no changes': row(await stack.plan()),
    ...(WORKLOADS[name].resources && { 'state pull': row(await stack.pullState()) }),
    validate: row(await stack.validate()),
  };
}

async function deployAndPlan(contender) {
  return { deploy: await contender.deploy(), plan: await contender.plan() };
}

async function repeatedly(work) {
  const results = [];
  while (results.length < Number(values.repeat)) results.push(await work());
  return results;
}

function rounded(number) {
  return Number(number.toFixed(2));
}
