import {
  type Aftermath,
  ChangeOutcome,
  type ResourceAtRisk,
  type ResourceOutcome,
  type RoundPlan,
  type Run,
} from '#contracts';
import { type Fate, isChange, objectKey } from './fates.js';
import { fullAddress } from './holds.js';
import type { JobState } from './job-machine.js';
import { RESTORED } from './run-machine.js';

type PlannedChange = Omit<ResourceOutcome, 'outcome' | 'note'>;
type EndedRun = Pick<Run, 'id' | 'operation' | 'status' | 'reason' | 'rounds' | 'atRisk' | 'hold' | 'stoppedBy'>;

/** An apply job. */
export interface ApplyRecord {
  readonly round: number;
  readonly component: string | null;
  readonly status: JobState;
  /** Of one that did not succeed, unless that was under release 0.1.0. */
  readonly fates?: readonly Fate[];
}

/** A component that was planned again counts by its last plan and by those that were applied. The others were dropped. */
export function countedChanges(plans: readonly RoundPlan[], applies: readonly ApplyRecord[]): PlannedChange[] {
  const latest = new Map(plans.flatMap(({ components }) => components).map((plan) => [plan.component, plan]));
  const applied = new Set(applies.map(applyKey));
  return plans.flatMap(({ round, components }) =>
    components
      .filter((plan) => latest.get(plan.component) === plan || applied.has(applyKey({ round, ...plan })))
      .flatMap(({ component, resources }) =>
        resources
          .filter(isChange)
          .map(({ address, deposed, actions }) => ({ round, component, address, deposed, actions })),
      ),
  );
}

/** Whether the run may have been meant to change more than it did. Nobody expects that of a discarded first plan. */
export function endedShort({ operation, status, rounds }: Pick<EndedRun, 'operation' | 'status' | 'rounds'>): boolean {
  const isDropped = (status === 'discarded' || status === 'stale') && rounds > 1;
  return operation !== 'plan' && (status === 'failed' || status === 'cancelled' || isDropped);
}

export function aftermathOf(
  run: EndedRun,
  changes: readonly PlannedChange[],
  applies: readonly ApplyRecord[],
): Aftermath | undefined {
  if (!endedShort(run) || changes.length === 0) return undefined;
  const jobs = new Map(
    applies.map((job) => {
      const fates = job.fates && new Map(job.fates.map((fate) => [objectKey(fate), fate]));
      return [applyKey(job), { status: job.status, fates }];
    }),
  );
  const atRisk = new Map(run.atRisk.map((each) => [fullAddress(each), each]));
  const held = new Set(run.hold?.atRisk.map(fullAddress));

  const resources = changes.map((change): ResourceOutcome => {
    const job = jobs.get(applyKey(change));
    if (job?.status === 'succeeded') return { ...change, outcome: 'done' };
    // The run may have gone on in the database that this one is a copy of.
    if (!job || job.status === 'cancelled')
      return { ...change, outcome: run.reason === RESTORED ? 'unknown' : 'not_begun' };
    if (!job.fates) return { ...change, outcome: 'unknown' };
    const { outcome = 'not_begun', note } = job.fates.get(objectKey(change)) ?? {};
    const risk = atRisk.get(fullAddress(change));
    const warning = risk && riskNote(risk, held.has(fullAddress(risk)));
    return { ...change, outcome, note: [note, warning].filter(Boolean).join(' ') || undefined };
  });
  const rank = (resource: ResourceOutcome): number =>
    atRisk.has(fullAddress(resource)) ? -1 : ChangeOutcome.options.indexOf(resource.outcome);
  return { resources: resources.toSorted((a, b) => rank(a) - rank(b)), nextSteps: nextSteps(run, resources) };
}

/** The hold lists its own resources, with their ids. */
function riskNote({ id }: ResourceAtRisk, isHeld: boolean): string {
  if (isHeld) return 'The state does not record this: see the hold.';
  return `The state did not record this${id === undefined ? '' : ` (id ${id})`}.`;
}

function nextSteps(run: EndedRun, resources: readonly ResourceOutcome[]): Aftermath['nextSteps'] {
  const has = (...outcomes: ChangeOutcome[]): boolean => resources.some(({ outcome }) => outcomes.includes(outcome));
  // stackd itself dropped this plan, and the run's reason says what takes its place.
  if (run.status === 'cancelled' && !run.stoppedBy && resources.every(({ outcome }) => outcome === 'not_begun'))
    return [];
  const hasFailed = run.status === 'failed';
  const texts = [
    run.hold && 'See to the hold first: no apply starts until it has ended.',
    Boolean(run.hold?.atRisk.length) && 'If you add import blocks, start a new run: a retry would not have them.',
    has('tainted') && 'What is tainted exists, but may be incomplete. The next apply destroys it and creates it anew.',
    has('interrupted', 'unknown') &&
      'A change that was cut off may be half made. Read the next plan with that in mind.',
    hasFailed && 'If the configuration is at fault, mend it and start a new run.',
  ];
  const retry = {
    text: `${hasFailed ? 'Otherwise' : 'To go on,'} retry. That plans anew from the state, so it does only what is left.`,
    command: `stackd run retry ${run.id}`,
  };
  return [...texts.flatMap((text) => (text ? [{ text }] : [])), retry];
}

function applyKey({ round, component }: Pick<ApplyRecord, 'round' | 'component'>): string {
  return `${round} ${component}`;
}
