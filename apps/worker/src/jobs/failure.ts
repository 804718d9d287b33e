import { type Diagnostic, errorDiagnostic, ProblemError, type Task } from '#contracts';
import { EngineFailure } from '#engine';
import { messageOf } from '#errors';
import { ProviderTrustError } from '#providers';
import { DiskFull } from '../disk/disk.js';
import { inMegabytes } from '../disk/measure.js';
import type { ScratchSpace } from '../disk/scratch-space.js';
import { ServerUnavailable } from '../server/call.js';
import { JobStopped } from './control.js';

const WORKER_WRITE = /\b(ENOSPC|EDQUOT): /;
const ENGINE_WRITE = /^Failed to (save|write) (state|plan)/;
const NO_SPACE = /no space left on device|disk quota exceeded/i;
/** How programs report EFBIG and SIGXFSZ. */
const FILE_LIMIT =
  /write \S+: file too large|[:\]] File too large|[Ff]ile size limit exceeded|exit status 153|EFBIG|SIGXFSZ/;

const RETRYABLE_STOPS: JobStopped['why'][] = ['shutdown', 'leaseLost', 'noMemory'];

const FULL_DISK: Diagnostic = {
  severity: 'error',
  summary: "The worker's disk is full",
  detail: 'Free some space on the worker, and start a new run.',
};

/** What to tell the user, beyond what the engine said. */
export function diagnosticsOfFailure(error: unknown, task: Task, stopped: JobStopped | undefined): Diagnostic[] {
  const stop = stopped ? [errorDiagnostic(`The ${task.kind} job was stopped`, stopped.message)] : [];
  if (error instanceof EngineFailure || error instanceof JobStopped) return stop;
  if (error instanceof ProviderTrustError) return [...stop, ...error.diagnostics];
  if (error instanceof ProblemError && error.diagnostics?.length) return [...stop, ...error.diagnostics];
  return [...stop, errorDiagnostic(`The ${task.kind} job failed`, messageOf(error))];
}

/** Such a job reports no result, so its lease runs out and the server gives it to another worker. */
export function isRetryable(error: unknown, task: Task, stopped: JobStopped | undefined): boolean {
  if (task.kind === 'apply') return false;
  return stopped ? RETRYABLE_STOPS.includes(stopped.why) : error instanceof ServerUnavailable;
}

/** The lack of disk space that caused a job's errors, if any. */
export function diskCauseOf(
  { error, stopped }: { error: unknown; stopped: JobStopped | undefined },
  diagnostics: readonly Diagnostic[],
  scratch: ScratchSpace | undefined,
): Diagnostic | undefined {
  const hitFileLimit = diagnostics.some(({ summary, detail }) => FILE_LIMIT.test(`${summary}\n${detail}`));
  if (scratch && (scratch.shortages.has('overLimit') || hitFileLimit)) return overLimit(scratch);
  const isFull =
    error instanceof DiskFull || stopped?.why === 'noSpace' || diagnostics.some((each) => showsFullDisk(each, scratch));
  return isFull ? FULL_DISK : undefined;
}

/** Not any mention of a full disk: a provider or provisioner may mean another machine's. */
function showsFullDisk({ summary, detail }: Diagnostic, scratch: ScratchSpace | undefined): boolean {
  const isOurs = ENGINE_WRITE.test(summary) || scratch?.shortages.has('diskFull') === true;
  return WORKER_WRITE.test(detail) || (isOurs && NO_SPACE.test(detail));
}

function overLimit({ limit, configuredLimit }: ScratchSpace): Diagnostic {
  const origin =
    limit < configuredLimit
      ? "That is half of what was free on the worker's disk when it started. Write less, or free some space there."
      : "Write less, or raise the worker's --scratch-megabytes (STACKD_SCRATCH_MEGABYTES).";
  return {
    severity: 'error',
    summary: 'The job ran out of scratch space',
    detail: `It may keep ${inMegabytes(limit)} in its sources, HOME, TMPDIR and /tmp together. ${origin}`,
  };
}
