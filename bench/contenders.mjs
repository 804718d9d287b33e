import { mkdirSync, readlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { root } from '../scripts/shell.mjs';
import { childrenOf, cpuOf, cpuOfTree, measure, peakOf, startService } from './processes.mjs';
import { writeStack, writeUnits } from './workloads.mjs';

const STACKD = path.join(root, 'dist/apps/cli/src/main.js');

/** `stackd dev`, which is told only where things are, and to fail rather than run jobs unconfined. */
export async function startStackd({ scratch, env: shared, engine, mirror, concurrency }, network = 'isolated') {
  const home = path.join(scratch, `stackd-${network}`);
  // As root, PostgreSQL runs as another user.
  mkdirSync(home, { recursive: true, mode: 0o711 });
  const env = { ...shared, STACKD_DATA_DIR: path.join(home, 'data') };
  const flags = [
    ['--port=0', `--engine=${engine}`, `--provider-mirror=${mirror}`, '--pass-env=AWS_ENDPOINT_URL'],
    ['--sandbox=on', `--sandbox-network=${network}`],
    concurrency ? [`--concurrency=${concurrency}`] : [],
  ].flat();
  const daemon = await startService(process.execPath, [STACKD, 'dev', ...flags], env, /stackd is ready/);

  function prepare(workload, round) {
    const cwd = path.join(home, `${workload}-${round}`);
    writeStack(workload, cwd);
    const stackd = async (...args) => {
      const before = cpuOfParts(daemon.pid);
      const result = await measure(process.execPath, [STACKD, ...args], { cwd, env, alongside: [daemon.pid] });
      const used = Object.entries(cpuOfParts(daemon.pid)).map(([part, seconds]) => [part, seconds - before[part]]);
      const parts = { ...Object.fromEntries(used), CLI: result.cpu };
      return { ...result, parts, cpu: Object.values(parts).reduce((sum, seconds) => sum + seconds) };
    };
    const change = async (...flags) => {
      writeStack(workload, cwd, Date.now());
      const result = await stackd('apply', '--auto-approve', ...flags);
      if (!/\b1 to (change|destroy)\b/.test(result.output)) throw new Error(`It missed the change:\n${result.output}`);
      return result;
    };
    return {
      deploy: () => stackd('apply', '--auto-approve'),
      plan: () => stackd('plan', '--detailed-exitcode'),
      change: () => change(),
      changeOnly: () => change('--changed-only'),
      validate: () => stackd('validate'),
      pullState: () => stackd('state', 'pull'),
    };
  }
  return { prepare, serverPeak: () => peakOf(daemon.pid), stop: daemon.stop };
}

/** The daemon is the server. Its children are PostgreSQL and the worker. */
function cpuOfParts(daemon) {
  const children = childrenOf(daemon);
  const worker = children.find((pid) => readlinkSync(`/proc/${pid}/exe`) === process.execPath);
  const database = children.filter((pid) => pid !== worker);
  return {
    'Engines, providers and sandboxes': cpuOfTree(worker) - cpuOf(worker).own,
    Server: cpuOf(daemon).own,
    Worker: cpuOf(worker).own,
    PostgreSQL: database.reduce((sum, pid) => sum + cpuOfTree(pid), 0),
  };
}

export function startTerragrunt({ scratch, env: shared, engine, mirror, concurrency, terragrunt }) {
  const settings = path.join(scratch, 'mirror.tfrc');
  writeFileSync(settings, `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
  const env = { ...shared, TF_CLI_CONFIG_FILE: settings, TG_TF_PATH: engine, TG_NON_INTERACTIVE: 'true' };
  const flags = concurrency ? [`--parallelism=${concurrency}`] : [];

  function prepare(workload, round) {
    const cwd = path.join(scratch, 'terragrunt', `${workload}-${round}`);
    writeUnits(workload, cwd);
    const all = (...args) => measure(terragrunt, ['run', '--all', ...flags, '--', ...args], { cwd, env });
    return { deploy: () => all('apply'), plan: () => all('plan', '-detailed-exitcode') };
  }
  return { prepare, stop: () => {} };
}
