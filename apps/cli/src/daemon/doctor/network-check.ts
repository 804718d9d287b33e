import { NETWORK_ADVICE, networkObstacle } from '../network.js';
import { examine, type Finding, skipped } from './finding.js';

/** Only a worker insists on isolation, so elsewhere its absence is no failure. */
export async function checkNetwork(
  { sandboxNetwork }: { sandboxNetwork?: 'isolated' | 'host' },
  sandbox: Finding,
  isWorker: boolean,
): Promise<Finding> {
  if (sandboxNetwork === 'host') return skipped('network', 'STACKD_SANDBOX_NETWORK is host');
  if (sandbox.status !== 'ok' && !sandboxNetwork) return skipped('network', 'Isolation needs the sandbox');
  const finding = await examine('network', NETWORK_ADVICE, async () => {
    const obstacle = sandbox.status === 'ok' ? await networkObstacle() : 'Isolation needs the sandbox';
    if (obstacle !== undefined) throw new Error(obstacle);
    return 'Jobs get a network of their own';
  });
  return finding.status === 'failed' && !sandboxNetwork && !isWorker ? skipped('network', finding.detail) : finding;
}
