import type { Diagnostic } from '#contracts';
import { messageWithCauses } from '../message-with-causes.js';

/** A failure that the operator can fix. The first line of its message says what is wrong. */
export class SetupError extends Error {
  get diagnostics(): Diagnostic[] {
    const [summary = '', ...detail] = messageWithCauses(this).split('\n');
    return [{ severity: 'error', summary, detail: detail.join('\n') }];
  }
}
