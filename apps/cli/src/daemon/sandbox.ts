import { Sandbox, SandboxUnavailable, JobNetworks, NetworkUnavailable } from '#engine';
import type { WorkerSettings } from '#worker';
import { SetupError } from './setup-error.js';

export const SANDBOX_ADVICE =
  'Install bubblewrap and allow it user namespaces (see docs/sandbox.md), or go without: --sandbox=off (STACKD_SANDBOX).';

export function sandboxError(reason: string): SetupError {
  return new SetupError(`The sandbox does not work: ${reason}\n${SANDBOX_ADVICE}`);
}

/** Why these engines cannot run in a sandbox on this machine, if they cannot. */
export async function whySandboxUnavailable(engines: string[], exposed: string[] = []): Promise<string | undefined> {
  try {
    await Sandbox.open({ engines, exposed, hidden: [] });
    return undefined;
  } catch (error) {
    if (error instanceof SandboxUnavailable) return error.message;
    throw error;
  }
}

export const NETWORK_ADVICE =
  "Install passt and iproute2, and allow this user /dev/net/tun (see docs/sandbox.md), or let jobs share this machine's network: --sandbox-network host (STACKD_SANDBOX_NETWORK).";

export function isolationError(reason: string): SetupError {
  return new SetupError(`Network isolation does not work: ${reason}\n${NETWORK_ADVICE}`);
}

export function refuseIsolationWithoutSandbox(
  settings: Partial<Pick<WorkerSettings, 'sandbox' | 'sandboxNetwork'>>,
): void {
  if (settings.sandbox !== 'off' || settings.sandboxNetwork !== 'isolated') return;
  throw new SetupError('Network isolation needs the sandbox\nLeave out --sandbox=off or --sandbox-network isolated.');
}

/** Why jobs cannot have networks of their own on this machine, if they cannot. The sandbox must work. */
export async function whyIsolationUnavailable(): Promise<string | undefined> {
  const sandbox = await Sandbox.open({ engines: [], exposed: [], hidden: [] });
  try {
    using _networks = await JobNetworks.open(sandbox, { rules: { allow: [], deny: [] } });
    return undefined;
  } catch (error) {
    if (error instanceof NetworkUnavailable) return error.message;
    throw error;
  }
}
