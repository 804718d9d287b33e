import { type Diagnostic, isFinal, ProblemError, type RunStatus } from '#contracts';
import { obstacleToApplying, reasonToStop, refuseIfHeld, refuseIfLocked } from './admission.js';
import {
  doubtAbout,
  mayBeInDoubt,
  needsApproval,
  refuseIfAuthor,
  rulesMayApprove,
  whyOnlyAPerson,
} from './approval.js';
import type { Decision, Effect, EventOf, EventType, LifecycleEvent, Obstacle } from './events.js';
import type { RunFacts } from './facts.js';
import { IllegalTransition } from './illegal-transition.js';
import { RUN_KINDS } from './kinds.js';
import { describeDenial, describePolicyChange, refuseIfDenied, refuseOverride } from './policy.js';

/** For each status, the events that may come, and the statuses that each may lead to. */
export const RUN_TRANSITIONS: Record<RunStatus, Partial<Record<EventType, readonly RunStatus[]>>> = {
  queued: {
    wait: ['queued'],
    start: ['planning'],
    fail: ['failed'],
    abandon: ['cancelled'],
    cancel: ['cancelled'],
    supersede: ['cancelled'],
    restore: ['cancelled'],
  },
  planning: {
    wait: ['planning'],
    plan: ['planned', 'awaiting_approval', 'approved', 'failed'],
    policyChange: ['planning'],
    push: ['applied'],
    stateChange: ['queued', 'stale'],
    fail: ['failed'],
    cancel: ['cancelled'],
    supersede: ['planning', 'cancelled'],
    restore: ['cancelled'],
  },
  awaiting_approval: {
    admit: ['awaiting_approval', 'stale', 'cancelled'],
    approve: ['approved', 'stale'],
    override: ['awaiting_approval'],
    policyChange: ['stale'],
    discard: ['discarded'],
    fail: ['failed'],
    cancel: ['cancelled'],
    supersede: ['cancelled'],
    restore: ['awaiting_approval'],
  },
  approved: {
    admit: ['approved', 'applying', 'awaiting_approval', 'stale', 'cancelled'],
    policyChange: ['stale'],
    fail: ['failed'],
    cancel: ['cancelled'],
    supersede: ['approved', 'cancelled'],
    restore: ['cancelled'],
  },
  applying: {
    wait: ['applying'],
    endRound: ['planning', 'applied', 'failed', 'cancelled'],
    hold: ['applying'],
    fail: ['failed'],
    cancel: ['applying'],
    supersede: ['applying'],
    restore: ['applying'],
  },
  planned: {},
  applied: {},
  failed: {},
  discarded: {},
  stale: {},
  cancelled: {},
};

export const STALE = 'The state changed after this plan was made. Start a new run.';

const MAX_ROUNDS = 10;
const TOO_LATE = 'It was cancelled too late: every change had been made.';
export const RESTORED = 'The database was restored or moved, and this run may have gone on since the copy was made.';
const RESTORE_NOTICE: Diagnostic = {
  severity: 'warning',
  summary: 'The database was restored or moved',
  detail:
    'This plan, or another, may have been applied since the copy was made, and the state would not show it. ' +
    'Check that what the plan creates does not exist before you approve it.',
};

/** What is left out stays as it is. */
type Change = Partial<Decision>;

/** Throws a `ProblemError` for what a person may not do, and an `IllegalTransition` for what the table lacks. */
export function decide(run: RunFacts, event: LifecycleEvent): Decision {
  refuseIfNotAllowed(run, event);
  const { status, round, reason, stop } = run;
  const targets = RUN_TRANSITIONS[status][event.type];
  if (!targets || !suitsRun(run, event))
    throw new IllegalTransition(`A ${run.kind} run that is ${status} cannot take the event "${event.type}"`);
  const decision = { status, round, reason, stop, effects: [], ...changeFor(run, event) };
  if (!targets.includes(decision.status))
    throw new IllegalTransition(`The event "${event.type}" cannot take a run from ${status} to ${decision.status}`);
  return decision;
}

/**
 * Whether an applying run starts no further job. With nothing left to stop, it goes on to store and publish its
 * outputs, which others act on. A forced cancel is the way out if no worker can take that last job.
 */
export function isStopping({ stop }: RunFacts, round: { isAllApplied: boolean; lacksWorker: boolean }): boolean {
  return round.isAllApplied ? stop === 'kill' && round.lacksWorker : stop !== null;
}

/** A push stores its state in place of a plan, and a lock stops that as it stops an apply. */
function suitsRun({ kind, deployment }: RunFacts, { type }: LifecycleEvent): boolean {
  if (type === 'restore') return RUN_KINDS[kind].applies;
  if (type === 'push') return kind === 'push' && deployment.lock === null;
  return type !== 'plan' || kind !== 'push';
}

function refuseIfNotAllowed(run: RunFacts, event: LifecycleEvent): void {
  if (event.type === 'cancel' && isFinal(run.status))
    throw new ProblemError('run_finished', `Run ${run.id} has ended: it is ${run.status}.`);
  if (event.type === 'discard' || event.type === 'override') requireAwaiting(run, event.round);
  if (event.type === 'override') refuseOverride(run, event.actor);
  if (event.type !== 'approve') return;
  if (run.status === 'stale') throw new ProblemError('plan_stale', run.reason ?? STALE);
  if (event.wasApproved)
    throw new ProblemError('plan_stale', 'This plan was approved before, and is applied only once. Start a new run.');
  requireAwaiting(run, event.round);
  refuseIfDenied(run);
  refuseIfAuthor(run, event.actor);
  refuseIfLocked(run.deployment);
  refuseIfHeld(run.deployment.name, event.hold);
}

function requireAwaiting({ id, status, round }: RunFacts, reviewed = round): void {
  if (status !== 'awaiting_approval')
    throw new ProblemError('not_awaiting_approval', `Run ${id} is not awaiting approval (status: ${status}).`);
  if (reviewed !== round)
    throw new ProblemError(
      'not_awaiting_approval',
      `Run ${id} is awaiting approval of round ${round}, not ${reviewed}.`,
    );
}

function changeFor(run: RunFacts, event: LifecycleEvent): Change {
  switch (event.type) {
    case 'wait':
    case 'abandon':
      return obstructed(run, event);
    case 'start':
      return start(run);
    case 'stateChange':
      return stateChange(run);
    case 'plan':
      return event.deniedBy?.length ? denied(run, event.deniedBy) : planned(run, event);
    case 'policyChange':
      return policyChange(run, event.policies);
    case 'override':
      return override(run, event);
    case 'push':
      return finish('applied', event.summary);
    case 'admit':
      return admit(run, event);
    case 'approve':
      return run.isStale ? finish('stale', STALE) : approve(run, event.actor, event.comment);
    case 'discard':
      return discard(run, event);
    case 'cancel':
      return cancel(run, event);
    case 'supersede':
      return supersede(run, event);
    case 'hold':
      return { stop: run.stop ?? 'drain', effects: [{ type: 'cancelQueuedApplies' }] };
    case 'restore':
      return restore(run);
    case 'endRound':
      return endRound(run, event);
    case 'fail':
      return finish('failed', event.reason);
  }
}

function obstructed(run: RunFacts, obstacle: Obstacle): Change {
  if (obstacle.type === 'abandon') return finish('cancelled', obstacle.reason);
  const release: Effect[] = obstacle.releasesDeployment ? [{ type: 'releaseDeployment' }] : [];
  return { reason: obstacle.reason, effects: [...release, ...standAside(run, obstacle.standsAside)] };
}

function standAside(run: RunFacts, standsAside = false): Effect[] {
  return run.standsAside === standsAside ? [] : [{ type: 'setStandsAside', standsAside }, { type: 'wakeNextInLine' }];
}

/** With nobody to wait for, a run keeps others from making its plan stale. */
function start(run: RunFacts): Change {
  const take: Effect[] = run.autoApprove && RUN_KINDS[run.kind].applies ? [{ type: 'takeDeployment' }] : [];
  return {
    status: 'planning',
    round: 1,
    reason: null,
    effects: [...take, ...standAside(run), { type: 'wakeNextInLine' }],
  };
}

/** Nobody has seen a first round's plan yet, so it is made again on the new state. */
function stateChange({ round }: RunFacts): Change {
  if (round > 1) return finish('stale', STALE);
  const reason = 'The state changed while this run was planning.';
  return { status: 'queued', round: 0, reason, effects: [{ type: 'abandonRound' }] };
}

function planned(run: RunFacts, plan: EventOf<'plan'>): Change {
  if (!RUN_KINDS[run.kind].applies) return finish('planned');
  if (!needsApproval(run, plan)) return approve(run, run.autoApprove ? run.author : null);
  const rules = rulesMayApprove(run) ? plan.rules : undefined;
  if (rules?.approved) return { ...approve(run, null, rules.reason), reason: rules.reason ?? null };
  // A review can take days, and must hold up no other run.
  const reason = whyOnlyAPerson(run) ?? rules?.reason ?? null;
  return { status: 'awaiting_approval', reason, effects: [{ type: 'releaseDeployment' }] };
}

/** Even a run that was approved in advance waits, for an override. One that only plans has nothing to wait for. */
function denied({ kind, round }: RunFacts, policies: readonly string[]): Change {
  const reason = describeDenial(policies);
  const effects: Effect[] = [
    { type: 'recordDenial' },
    { type: 'audit', actor: null, action: 'run.denied', details: { round, policies: policies.join(', ') } },
  ];
  if (!RUN_KINDS[kind].applies) return finish('failed', reason, ...effects);
  return { status: 'awaiting_approval', reason, effects: [...effects, { type: 'releaseDeployment' }] };
}

/** An override is no approval: whoever approved in advance, or wrote the rules, had not seen the denial. */
function override({ round }: RunFacts, { actor, reason }: EventOf<'override'>): Change {
  const effects: Effect[] = [
    { type: 'recordOverride', actor, reason },
    { type: 'audit', actor, action: 'run.overridden', details: { round, reason } },
  ];
  return { reason: null, effects };
}

/** A policy is evaluated as a plan is made. A round that nobody has seen yet is planned again. */
function policyChange({ status }: RunFacts, policies: readonly string[]): Change {
  if (status === 'planning') return { effects: [{ type: 'replanRound' }] };
  return finish('stale', describePolicyChange(policies));
}

function approve({ round }: RunFacts, approver: string | null, comment?: string): Change {
  const effects = [
    { type: 'recordApproval', approver, comment } as const,
    audit(approver, 'run.approved', round, comment),
  ];
  return { status: 'approved', reason: null, effects };
}

function admit(run: RunFacts, { facts, approved }: EventOf<'admit'>): Change {
  if (run.isStale) return finish('stale', STALE);
  const isApproved = run.status === 'approved';
  const obstacle = isApproved ? obstacleToApplying(run, facts) : reasonToStop(run, facts);
  if (obstacle) return obstructed(run, obstacle);
  if (!isApproved) return {};

  const effects: Effect[] = [{ type: 'takeDeployment' }];
  if (facts.rollout) effects.push({ type: 'wakeNextInLine' });
  if (mayBeInDoubt(run)) {
    if (!approved) throw new IllegalTransition(`Run ${run.id} cannot be admitted without its approved plan`);
    const doubt = doubtAbout(run, approved);
    if (doubt) return withdrawApproval(run, doubt);
    if (run.deployment.restored && approved.creations.length > 0) effects.push({ type: 'trustRestoredState' });
  }
  return { status: 'applying', reason: null, effects };
}

function withdrawApproval({ round }: RunFacts, { reason, wasAtRisk }: { reason: string; wasAtRisk: string[] }): Change {
  const effects: Effect[] = [
    { type: 'setWasAtRisk', addresses: wasAtRisk },
    { type: 'withdrawApproval' },
    { type: 'audit', actor: null, action: 'run.approval_withdrawn', details: { round, reason } },
    { type: 'releaseDeployment' },
  ];
  return { status: 'awaiting_approval', reason, effects };
}

function discard({ round }: RunFacts, { actor, comment }: EventOf<'discard'>): Change {
  const entry = audit(actor, 'run.discarded', round, comment);
  return finish('discarded', comment, entry, { type: 'recordStop', actor, comment });
}

function cancel({ status, stop }: RunFacts, { actor, force, comment }: EventOf<'cancel'>): Change {
  const entry: Effect = { type: 'audit', actor, action: 'run.cancelled', details: { force, comment } };
  const record: Effect = { type: 'recordStop', actor, comment };
  if (status !== 'applying') return finish('cancelled', comment, entry, record);
  return {
    stop: force || stop === 'kill' ? 'kill' : 'interrupt',
    reason: comment ? `Cancelled: ${comment}` : 'Cancelled during the apply.',
    effects: [entry, record, { type: 'cancelQueuedApplies' }],
  };
}

/** A run that has begun to apply goes on, until it ends or a later round needs approval. */
function supersede({ status, round }: RunFacts, { reason }: EventOf<'supersede'>): Change {
  const hasBegun = status === 'applying' || round > 1;
  if (hasBegun && status !== 'awaiting_approval') return {};
  return finish('cancelled', reason, {
    type: 'audit',
    actor: null,
    action: 'run.cancelled',
    details: { comment: reason },
  });
}

/** After a failover its running applies are real, and are left to end. Otherwise their leases run out. */
function restore({ status, stop }: RunFacts): Change {
  if (status === 'awaiting_approval')
    return { effects: [{ type: 'note', phase: 'restore', diagnostic: RESTORE_NOTICE }] };
  if (status === 'approved') return finish('cancelled', RESTORED, { type: 'assumeApplied' });
  if (status !== 'applying') return finish('cancelled', RESTORED);
  return {
    stop: stop ?? 'drain',
    reason: RESTORED,
    effects: [{ type: 'cancelQueuedApplies' }, { type: 'assumeApplied' }],
  };
}

function endRound({ stop, reason, round }: RunFacts, { outcome, deferred }: EventOf<'endRound'>): Change {
  if (outcome === 'published' || outcome === 'unpublished') {
    const wasCancelled = stop === 'interrupt' || stop === 'kill';
    return finish(outcome === 'published' ? 'applied' : 'failed', wasCancelled ? TOO_LATE : null);
  }
  if (stop) return finish(stop === 'drain' && outcome !== 'outdated' ? 'failed' : 'cancelled', reason);
  if (outcome === 'incomplete') return finish('failed');
  if (round < MAX_ROUNDS) return { status: 'planning', round: round + 1, reason: null };

  const detail = `After ${MAX_ROUNDS} rounds, this is still deferred: ${deferred.join(', ')}. What was applied is kept, and a new run goes on from there.`;
  const diagnostic: Diagnostic = { severity: 'error', summary: 'Too many rounds', detail };
  return finish('failed', null, { type: 'note', phase: 'rounds', diagnostic });
}

function finish(status: RunStatus, reason: string | null = null, ...first: Effect[]): Change {
  return { status, reason, effects: [...first, { type: 'cleanUp' }, { type: 'releaseDeployment' }] };
}

function audit(actor: string | null, action: `run.${string}`, round: number, comment: string | undefined): Effect {
  return { type: 'audit', actor, action, details: { round, comment } };
}
