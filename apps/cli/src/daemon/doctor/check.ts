import { messageWithCauses } from '../../message-with-causes.js';

export interface CheckResult {
  check: string;
  status: 'ok' | 'failed' | 'skipped';
  detail: string;
  /** How to fix a failure. */
  advice?: string;
}

/** `probe` returns the detail of a success, and throws on failure. */
export async function runCheck(check: string, advice: string, probe: () => Promise<string>): Promise<CheckResult> {
  try {
    return { check, status: 'ok', detail: await probe() };
  } catch (error) {
    return { check, status: 'failed', detail: messageWithCauses(error), advice };
  }
}

export function skipped(check: string, detail: string): CheckResult {
  return { check, status: 'skipped', detail };
}
