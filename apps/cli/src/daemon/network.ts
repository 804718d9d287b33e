import { JobNetworks, NetworkUnavailable, Sandbox } from '#engine';
import type { WorkerSettings } from '#worker';
import { SetupError } from './setup-error.js';

export const NETWORK_ADVICE =
  "Install passt and iproute2, and allow this user /dev/net/tun (see docs/sandbox.md), or let jobs share this machine's network: --sandbox-network host (STACKD_SANDBOX_NETWORK).";

export function missingIsolation(obstacle: string): SetupError {
  return new SetupError(`Network isolation does not work: ${obstacle}\n${NETWORK_ADVICE}`);
}

export function refuseIsolationWithoutSandbox(
  settings: Partial<Pick<WorkerSettings, 'sandbox' | 'sandboxNetwork'>>,
): void {
  if (settings.sandbox !== 'off' || settings.sandboxNetwork !== 'isolated') return;
  throw new SetupError('Network isolation needs the sandbox\nLeave out --sandbox=off or --sandbox-network isolated.');
}

/** Why jobs cannot have networks of their own on this machine, if they cannot. The sandbox must work. */
export async function networkObstacle(): Promise<string | undefined> {
  const sandbox = await Sandbox.open({ engines: [], exposed: [], hidden: [] });
  try {
    using _networks = await JobNetworks.open(sandbox, { rules: { allow: [], deny: [] } });
    return undefined;
  } catch (error) {
    if (error instanceof NetworkUnavailable) return error.message;
    throw error;
  }
}
