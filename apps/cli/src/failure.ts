import { CommanderError } from '@commander-js/extra-typings';
import { ConnectionError, type Diagnostic, errorDiagnostic, isProblem } from '#contracts';
import { renderDiagnostics } from '#report';
import { messageWithCauses } from './message-with-causes.js';
import type { Terminal } from './terminal/terminal.js';

/** A failure that the user can fix: the message says what happened, and the detail what to do. */
export class CommandError extends Error {
  constructor(
    summary: string,
    readonly detail: string,
  ) {
    super(summary);
  }
}

export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (!(error instanceof Error)) return [errorDiagnostic(String(error))];
  if ('diagnostics' in error && Array.isArray(error.diagnostics) && error.diagnostics.length > 0) {
    return error.diagnostics as Diagnostic[];
  }
  if (error instanceof CommandError) return [errorDiagnostic(error.message, error.detail)];
  if (error instanceof CommanderError) {
    const detail = error.code === 'commander.help' ? 'Name a command.' : error.message.replace(/^error: /, '');
    return [errorDiagnostic('Invalid command line', detail)];
  }
  if (error instanceof ConnectionError) {
    const advice = 'Check that it is running, and that STACKD_URL names it.';
    return [errorDiagnostic('Cannot reach the server', `${error.message} ${advice}`)];
  }
  if (isProblem(error, 'unauthenticated')) {
    return [
      errorDiagnostic('The server refused the token', `${error.message} Set STACKD_TOKEN, or run "stackd login".`),
    ];
  }
  return [errorDiagnostic(error.message, error.cause === undefined ? '' : messageWithCauses(error.cause))];
}

export function reportFailure(terminal: Terminal, error: unknown): void {
  const diagnostics = diagnosticsOf(error);
  if (terminal.json) terminal.printJson({ diagnostics, runs: [] });
  else terminal.warn(renderDiagnostics(diagnostics));
}
