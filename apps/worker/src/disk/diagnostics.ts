import type { Diagnostic } from '#contracts';
import type { JobStopped } from '../jobs/control.js';
import { NoRoom } from './disk.js';
import { inMegabytes } from './measure.js';
import type { ScratchSpace } from './scratch-space.js';

const WORKER_WRITE = /\b(ENOSPC|EDQUOT): /;
const ENGINE_WRITE = /^Failed to (save|write) (state|plan)/;
const NO_SPACE = /no space left on device|disk quota exceeded/i;
/** How programs report EFBIG and SIGXFSZ. */
const FILE_LIMIT =
  /write \S+: file too large|[:\]] File too large|[Ff]ile size limit exceeded|exit status 153|EFBIG|SIGXFSZ/;

const FULL_DISK: Diagnostic = {
  severity: 'error',
  summary: "The worker's disk is full",
  detail: 'Free some space on the worker, and start a new run.',
};

/** The want of disk space behind a job's errors, if there is one. */
export function diskCauseOf(
  { error, stopped }: { error: unknown; stopped: JobStopped | undefined },
  diagnostics: readonly Diagnostic[],
  scratch: ScratchSpace | undefined,
): Diagnostic | undefined {
  const hitFileLimit = diagnostics.some(({ summary, detail }) => FILE_LIMIT.test(`${summary}\n${detail}`));
  if (scratch && (scratch.shortages.has('overLimit') || hitFileLimit)) return overLimit(scratch);
  const isFull =
    error instanceof NoRoom || stopped?.why === 'noSpace' || diagnostics.some((each) => showsFullDisk(each, scratch));
  return isFull ? FULL_DISK : undefined;
}

/** Not any mention of a full disk: a provider or provisioner may be speaking of another machine's. */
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
