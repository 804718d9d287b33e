import type { Diagnostic } from '#contracts';

/** Something that the operator can mend. The first line of its message says what is wrong. */
export class SetupError extends Error {
  get diagnostics(): Diagnostic[] {
    const [summary = '', ...detail] = messageOf(this).split('\n');
    return [{ severity: 'error', summary, detail: detail.join('\n') }];
  }
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? '' : messageOf(error.cause);
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}
