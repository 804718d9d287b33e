import { messageOf } from '../setup-error.js';

export interface Finding {
  check: string;
  status: 'ok' | 'failed' | 'skipped';
  detail: string;
  /** How to mend a failure. */
  advice?: string;
}

/** `probe` says what it found, or throws what is wrong. */
export async function examine(check: string, advice: string, probe: () => Promise<string>): Promise<Finding> {
  try {
    return { check, status: 'ok', detail: await probe() };
  } catch (error) {
    return { check, status: 'failed', detail: messageOf(error), advice };
  }
}

export function skipped(check: string, detail: string): Finding {
  return { check, status: 'skipped', detail };
}
