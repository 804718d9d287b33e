import { mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { root } from '../scripts/shell.mjs';
import { measure, peakOf, startService } from './processes.mjs';
import { writeStack, writeUnits } from './workloads.mjs';

const STACKD = path.join(root, 'dist/apps/cli/src/main.js');

/** A new daemon, so its provider store is cold for the first deployment. */
export async function startStackd({ scratch, env: shared, engine, mirror, concurrency, network = 'isolated' }) {
  const env = { ...shared, STACKD_DATA_DIR: mkdtempSync(path.join(scratch, 'data-')) };
  const flags = ['--port=0', `--engine=${engine}`, `--provider-mirror=${mirror}`, `--concurrency=${concurrency}`];
  const daemon = await startService(
    process.execPath,
    [STACKD, 'dev', ...flags, '--sandbox=on', `--sandbox-network=${network}`],
    env,
    /stackd is ready/,
  );

  function prepare(workload, endpoint, weighed) {
    const cwd = mkdtempSync(path.join(scratch, 'stack-'));
    writeStack(workload, cwd, endpoint);
    const stackd = (...args) =>
      measure(process.execPath, [STACKD, ...args], { cwd, env, weighed, alongside: [daemon.pid] });
    return {
      deploy: () => stackd('apply', '--auto-approve'),
      plan: () => stackd('plan', '--detailed-exitcode'),
      validate: () => stackd('validate'),
      pullState: () => stackd('state', 'pull'),
    };
  }
  return { prepare, serverPeak: () => peakOf(daemon.pid), stop: daemon.stop };
}

export function prepareTerragrunt(
  { scratch, env: shared, engine, mirror, concurrency, terragrunt },
  workload,
  endpoint,
  weighed,
) {
  const cwd = mkdtempSync(path.join(scratch, 'units-'));
  writeUnits(workload, cwd, endpoint);
  const settings = path.join(scratch, 'mirror.tfrc');
  writeFileSync(settings, `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
  const env = { ...shared, TF_CLI_CONFIG_FILE: settings, TG_TF_PATH: engine, TG_NON_INTERACTIVE: 'true' };
  const all = (...args) =>
    measure(terragrunt, ['run', '--all', `--parallelism=${concurrency}`, '--', ...args], { cwd, env, weighed });
  return { deploy: () => all('apply'), plan: () => all('plan', '-detailed-exitcode') };
}
