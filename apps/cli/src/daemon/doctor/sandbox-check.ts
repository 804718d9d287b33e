import { examine, type Finding, skipped } from './finding.js';
import { findEngines } from '../engines.js';
import { SANDBOX_ADVICE, sandboxObstacle } from '../sandbox.js';

interface Settings {
  sandbox?: 'on' | 'off';
  sandboxPaths?: string[];
  engines?: string[];
}

/** Only a worker insists on the sandbox, so elsewhere its absence is no failure. */
export async function checkSandbox({ sandbox, sandboxPaths, engines }: Settings, isWorker: boolean): Promise<Finding> {
  if (sandbox === 'off') return skipped('sandbox', 'STACKD_SANDBOX is off');
  const finding = await examine('sandbox', SANDBOX_ADVICE, async () => {
    // An unfit engine is another check's finding.
    const found = await findEngines(engines, () => {}).catch(() => []);
    const paths = found.map(({ path }) => path);
    const obstacle = await sandboxObstacle(paths, sandboxPaths);
    if (obstacle !== undefined) throw new Error(obstacle);
    return 'bubblewrap works';
  });
  return finding.status === 'failed' && !sandbox && !isWorker ? skipped('sandbox', finding.detail) : finding;
}
