// npm run bench -- [OPTION...] [WORKLOAD...]. docs/performance.md describes the options.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { install, isUpToDate } from '../scripts/conda.mjs';
import { fail, root } from '../scripts/shell.mjs';
import { startStackd, startTerragrunt } from './contenders.mjs';
import { startService } from './processes.mjs';
import { lineOf, tablesOf } from './tables.mjs';
import { WORKLOADS } from './workloads.mjs';

const TERRAGRUNT = ['terragrunt=1.0.6'];
const RIVALS = {
  terragrunt: { title: 'Terragrunt', start: startTerragrunt },
  'host-network': { title: 'Host network', start: (setting) => startStackd(setting, 'host'), hasStore: true },
  nothing: {},
};
const STEPS = ['deploy', 'plan', 'change'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engine: { type: 'string', default: 'terraform' },
    against: { type: 'string', default: 'terragrunt' },
    rounds: { type: 'string' },
    steps: { type: 'string' },
    concurrency: { type: 'string' },
    keep: { type: 'string' },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(WORKLOADS).filter((name) => !WORKLOADS[name].alone);
const chosenSteps = values.steps?.split(',');
if (!names.every((name) => name in WORKLOADS)) fail(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`);
if (!(values.against in RIVALS)) fail(`--against is one of ${Object.keys(RIVALS).join(', ')}.`);
if (chosenSteps?.some((step) => !STEPS.includes(step))) fail(`--steps is a list of ${STEPS.join(', ')}.`);
if (values.rounds && !/^[1-9]\d*$/.test(values.rounds)) fail('--rounds is a whole number from 1.');
if (values.keep && names.some((name) => WORKLOADS[name].provider === 'aws'))
  fail('--keep cannot keep an AWS workload, since moto forgets its resources.');

const rival = names.every((name) => WORKLOADS[name].alone) ? RIVALS.nothing : RIVALS[values.against];
const cache = path.join(root, 'node_modules/.cache/bench');
if (rival === RIVALS.terragrunt && !isUpToDate(cache, TERRAGRUNT)) install(cache, TERRAGRUNT);
const programs = path.join(root, '.tools/bin');
const scratch = values.keep ? path.resolve(values.keep) : mkdtempSync(path.join(tmpdir(), 'bench-'));
mkdirSync(scratch, { recursive: true });
// As root, PostgreSQL runs as another user.
chmodSync(scratch, 0o711);
const setting = {
  scratch,
  engine: path.join(programs, values.engine),
  mirror: path.join(root, '.tools/plugins'),
  terragrunt: path.join(cache, 'bin/terragrunt'),
  concurrency: values.concurrency,
  env: {
    PATH: `${programs}${path.delimiter}${process.env.PATH}`,
    HOME: scratch,
    CHECKPOINT_DISABLE: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
  },
};

// Ctrl-C reaches the running command too. Its failure then ends the benchmark, which prints and cleans up.
process.once('SIGINT', () => {});

const results = [];
const services = [];
try {
  const motoFlags = ['--host=127.0.0.1', '--port=0'];
  const moto = await startService(path.join(programs, 'moto_server'), motoFlags, setting.env, /http:\/\/127\S+:\d+/);
  services.push(moto);
  setting.env.AWS_ENDPOINT_URL = moto.match[0];
  const sides = { ours: await startStackd(setting) };
  services.push(sides.ours);
  if (rival.start) services.push((sides.theirs = await rival.start(setting)));

  for (const name of names) await run(name, WORKLOADS[name].alone ? { ours: sides.ours } : sides);
  console.log(`\n${values.engine} on ${availableParallelism()} cores.`);
  console.log(`The server's peak: ${Math.round(sides.ours.serverPeak())} MB.`);
} finally {
  // What was measured before a failure is still worth having.
  console.log(`\n${tablesOf(results, rival.title)}`);
  for (const service of services.reverse()) await service.stop();
  if (!values.keep) rmSync(scratch, { recursive: true, force: true });
}

async function run(workload, sides) {
  const { provider, rounds = 1, rivalRounds = rounds } = WORKLOADS[workload];
  const stored = path.join(scratch, `${provider}.stored`);
  // The built-in provider has no package to store.
  if (provider !== 'terraform' && !existsSync(stored)) {
    record({ workload, step: 'cold', side: 'ours' }, await sides.ours.prepare(workload, 'cold').deploy());
    if (rival.hasStore) await sides.theirs.prepare(workload, 'cold').deploy();
    writeFileSync(stored, '');
  }
  const turns = Object.entries(sides);
  const roundsOf = (side) => Number(values.rounds ?? (side === 'ours' ? rounds : rivalRounds));
  for (let round = 1; round <= roundsOf('ours'); round++) {
    for (const [side, contender] of turns.filter(([each]) => round <= roundsOf(each)))
      await runRound(contender.prepare(workload, round), workload, side, round);
    turns.reverse();
  }
}

async function runRound(commands, workload, side, round) {
  const { steps: usual = ['deploy', 'plan'], alone, resources } = WORKLOADS[workload];
  const steps = chosenSteps ?? usual;
  const time = async (step) => record({ workload, step, side }, await commands[step]());

  const deployed = path.join(scratch, `${workload}-${round}-${side}.deployed`);
  if (!existsSync(deployed)) await time('deploy');
  writeFileSync(deployed, '');
  if (steps.includes('plan')) await time('plan');
  if (steps.includes('change') && side === 'ours') {
    await time('change');
    await time('changeOnly');
  }
  if (alone && !chosenSteps) await time('validate');
  if (resources && !chosenSteps) await time('pullState');
}

function record(what, figures) {
  const result = { ...what, ...figures };
  results.push(result);
  console.log(lineOf(result, rival.title));
}
