// npm run bench -- [--engine terraform|tofu] [--repeat N] [--concurrency N] [WORKLOAD...]
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { install, isUpToDate } from '../scripts/conda.mjs';
import { fail, root } from '../scripts/shell.mjs';
import { prepareTerragrunt, startStackd } from './contenders.mjs';
import { startService } from './processes.mjs';
import { WORKLOADS } from './workloads.mjs';

const TERRAGRUNT = ['terragrunt=1.0.6'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engine: { type: 'string', default: 'terraform' },
    repeat: { type: 'string', default: '3' },
    concurrency: { type: 'string', default: String(availableParallelism()) },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(WORKLOADS);
if (!names.every((name) => name in WORKLOADS)) fail(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`);

const rival = path.join(root, 'node_modules/.cache/bench');
if (!isUpToDate(rival, TERRAGRUNT)) install(rival, TERRAGRUNT);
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
  for (const name of names) await compare(name, moto.match[0]);
} finally {
  await moto.stop();
  rmSync(scratch, { recursive: true, force: true });
}

async function compare(name, endpoint) {
  const { compared, resources } = WORKLOADS[name];
  const stackd = await startStackd(setting);
  try {
    const first = stackd.prepare(name, endpoint);
    const cold = await first.deploy();
    // The two large workloads take minutes, so their first run is their only one.
    const ours = compared ? [] : [{ deploy: cold, plan: await first.plan() }];
    const theirs = [];
    while (compared && ours.length < Number(values.repeat)) {
      theirs.push(await deployAndPlan(prepareTerragrunt(setting, name, endpoint)));
      ours.push(await deployAndPlan(stackd.prepare(name, endpoint)));
    }

    console.log(`\n${name}`);
    console.table({
      'first deploy': row(ours, theirs, 'deploy'),
      'plan, no changes': row(ours, theirs, 'plan'),
      ...(compared && { 'cold store': row([{ deploy: cold }], theirs, 'deploy') }),
      ...(resources && { 'state pull': row([{ pull: await first.pullState() }], [], 'pull') }),
      validate: row([{ validate: await first.validate() }], [], 'validate'),
    });
    console.log(`The server's peak: ${Math.round(stackd.serverPeak())} MB`);
  } finally {
    await stackd.stop();
  }
}

async function deployAndPlan(contender) {
  return { deploy: await contender.deploy(), plan: await contender.plan() };
}

function row(ours, theirs, step) {
  const median = (runs, figure) => runs.map((run) => run[step][figure]).sort((a, b) => a - b)[runs.length >> 1];
  const figures = (who, runs) => ({
    [`${who} s`]: Number(median(runs, 'seconds').toFixed(2)),
    [`${who} MB`]: Math.round(median(runs, 'megabytes')),
  });
  if (theirs.length === 0) return figures('stackd', ours);
  const ratio = Number((median(ours, 'seconds') / median(theirs, 'seconds')).toFixed(2));
  return { ...figures('stackd', ours), ...figures('Terragrunt', theirs), ratio };
}
