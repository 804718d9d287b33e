import type { JobKind, JobResult, JobStatus } from '#contracts';
import type { Stop } from './facts.js';
import { IllegalTransition } from './illegal-transition.js';

/** `lost`: its worker went silent, and may yet report. The API calls that `failed`. */
export type JobState = JobStatus | 'lost';

export type JobEvent =
  | { type: 'claim' | 'cancel' }
  | { type: 'report'; outcome: JobResult['outcome'] }
  | { type: 'expire'; attempt: number; stop: Stop | null; fetchedPlan: boolean };

/** For each status, the events that may come, and the statuses that each may lead to. */
export const JOB_TRANSITIONS: Record<JobState, Partial<Record<JobEvent['type'], readonly JobState[]>>> = {
  queued: { claim: ['running'], cancel: ['cancelled'] },
  running: { report: ['succeeded', 'failed'], expire: ['queued', 'lost'], cancel: ['running', 'cancelled'] },
  lost: { report: ['failed'] },
  succeeded: {},
  failed: {},
  cancelled: {},
};

const MAX_ATTEMPTS = 3;

const SUCCESS: Record<JobKind, JobResult['outcome']> = { evaluate: 'evaluated', plan: 'planned', apply: 'applied' };

export function decideJob(job: { kind: JobKind; status: JobState }, event: JobEvent): JobState {
  const next = nextStatus(job, event);
  if (JOB_TRANSITIONS[job.status][event.type]?.includes(next)) return next;
  throw new IllegalTransition(`A ${job.kind} job that is ${job.status} cannot take the event "${event.type}"`);
}

function nextStatus({ kind, status }: { kind: JobKind; status: JobState }, event: JobEvent): JobState {
  switch (event.type) {
    case 'claim':
      return 'running';
    // A running apply is left to store its state.
    case 'cancel':
      return status === 'running' && kind === 'apply' ? 'running' : 'cancelled';
    // A result that comes after the lease does not count: the run has gone on without it.
    case 'report':
      return status === 'running' && event.outcome === SUCCESS[kind] ? 'succeeded' : 'failed';
    // An apply whose worker has the plan is never tried again, since it may have done half its work.
    case 'expire':
      return !event.fetchedPlan && event.attempt < MAX_ATTEMPTS && !event.stop ? 'queued' : 'lost';
  }
}

/** Such a job has nothing left to deliver. */
export function hasReported(status: JobState): boolean {
  return status === 'succeeded' || status === 'failed';
}

export function publicStatus(status: JobState): JobStatus {
  return status === 'lost' ? 'failed' : status;
}
