import type { Diagnostic } from '#contracts';

const WORKER_WRITE = /\b(ENOSPC|EDQUOT): /;
const ENGINE_WRITE = /^Failed to (save|write) (state|plan)/;
const NO_SPACE = /no space left on device|disk quota exceeded/i;

export const FULL_DISK: Diagnostic = {
  severity: 'error',
  summary: "The worker's disk is full",
  detail: 'Free some space on the worker, and start a new run. What an apply has changed so far is in its state.',
};

/** Not any mention of a full disk: a provider or provisioner may be speaking of another machine's. */
export function showsFullDisk({ summary, detail }: Diagnostic): boolean {
  return WORKER_WRITE.test(detail) || (ENGINE_WRITE.test(summary) && NO_SPACE.test(detail));
}
