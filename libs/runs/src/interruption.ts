import type { Diagnostic } from '#contracts';

/** The worker says this whenever it has interrupted or killed an apply. */
const STOPPED = 'The apply job was stopped';
/** How the engines, providers and provisioners report that they were told to stop. */
const HALTED = /^(execution halted|(operation|request|apply) cancell?ed)/i;
const CUT_OFF = /context cancell?ed|signal: (killed|interrupt|terminated)/;

/** What an apply reported, without the errors that only say that it was stopped. Undefined if it was not. */
export function withoutInterruption(diagnostics: readonly Diagnostic[]): Diagnostic[] | undefined {
  if (!diagnostics.some(({ summary }) => summary === STOPPED)) return undefined;
  return diagnostics.filter(
    ({ severity, summary, detail }) =>
      severity !== 'error' || !(summary === STOPPED || HALTED.test(summary) || CUT_OFF.test(`${summary}\n${detail}`)),
  );
}
