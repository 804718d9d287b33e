import type { Diagnostic } from '#contracts';
import { messageOf } from '../errors.js';

/** A failure that the operator can fix. The first line of its message says what is wrong. */
export class SetupError extends Error {
  get diagnostics(): Diagnostic[] {
    const [summary = '', ...detail] = messageOf(this).split('\n');
    return [{ severity: 'error', summary, detail: detail.join('\n') }];
  }
}
