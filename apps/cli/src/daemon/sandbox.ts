import { Sandbox, SandboxUnavailable } from '#engine';
import { SetupError } from './setup-error.js';

export const SANDBOX_ADVICE =
  'Install bubblewrap and allow it user namespaces (see docs/sandbox.md), or go without: --sandbox=off (STACKD_SANDBOX).';

export function missingSandbox(obstacle: string): SetupError {
  return new SetupError(`The sandbox does not work: ${obstacle}\n${SANDBOX_ADVICE}`);
}

/** Why these engines cannot run in a sandbox on this machine, if they cannot. */
export async function sandboxObstacle(engines: string[], exposed: string[] = []): Promise<string | undefined> {
  try {
    await Sandbox.open({ engines, exposed, hidden: [] });
    return undefined;
  } catch (error) {
    if (error instanceof SandboxUnavailable) return error.message;
    throw error;
  }
}
