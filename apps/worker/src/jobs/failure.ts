import { type Diagnostic, ProblemError, type Task } from '#contracts';
import { EngineFailure } from '#engine';
import { ProviderTrustError } from '#providers';
import { messageOf } from '../logger.js';
import { ServerUnavailable } from '../server/call.js';
import { JobStopped } from './control.js';

/** What to tell the user, beyond what the engine said. */
export function diagnosticsOfFailure(error: unknown, task: Task, stopped: JobStopped | undefined): Diagnostic[] {
  const stop = stopped ? [errorDiagnostic(`The ${task.kind} job was stopped`, stopped.message)] : [];
  if (error instanceof EngineFailure || error instanceof JobStopped) return stop;
  if (error instanceof ProviderTrustError) return [...stop, ...error.diagnostics];
  if (error instanceof ProblemError && error.diagnostics?.length) return [...stop, ...error.diagnostics];
  return [...stop, errorDiagnostic(`The ${task.kind} job failed`, messageOf(error))];
}

/** Such a job reports no result, so its lease runs out and the server gives it to another worker. */
export function isWorthRetrying(error: unknown, task: Task, stopped: JobStopped | undefined): boolean {
  if (task.kind === 'apply') return false;
  return stopped ? stopped.why === 'shutdown' || stopped.why === 'leaseLost' : error instanceof ServerUnavailable;
}

function errorDiagnostic(summary: string, detail: string): Diagnostic {
  return { severity: 'error', summary, detail };
}
