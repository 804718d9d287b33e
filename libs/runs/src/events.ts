import type { Diagnostic, Hold } from '#contracts';
import type { AdmissionFacts, ApprovedPlan, RunState } from './facts.js';

/** What the configuration's approval rules said of a plan. */
export interface RulesVerdict {
  readonly approved: boolean;
  readonly reason?: string;
}

/**
 * How a round's apply ended.
 * - `incomplete`: a component failed, or the run was stopped.
 * - `deferred`: all that was planned is applied, and more is left to plan.
 * - `outdated`: all is applied, but it would publish over what its plan did not show.
 * - `unpublished`: all is applied, and its published outputs failed.
 */
export type RoundOutcome = 'incomplete' | 'deferred' | 'outdated' | 'unpublished' | 'published';

interface PersonsWord {
  readonly actor: string;
  readonly comment?: string;
}

/** What can happen to a run. */
export type LifecycleEvent =
  | { type: 'wait'; reason: string | null; releasesDeployment?: boolean; standsAside?: boolean }
  | { type: 'start' }
  | { type: 'abandon'; reason: string }
  | { type: 'stateChange' }
  | { type: 'plan'; changed: boolean; rules?: RulesVerdict; deniedBy?: readonly string[] }
  /** These policies have not seen the round's plan as they are now. */
  | { type: 'policyChange'; policies: readonly string[] }
  | { type: 'push'; summary: string }
  | { type: 'admit'; facts: AdmissionFacts; approved?: ApprovedPlan }
  | { type: 'endRound'; outcome: RoundOutcome; deferred: readonly string[] }
  | { type: 'fail'; reason?: string }
  | { type: 'hold' }
  | { type: 'restore' }
  | { type: 'supersede'; reason: string }
  | (PersonsWord & { type: 'approve'; round?: number; wasApproved: boolean; hold?: Hold })
  | { type: 'override'; actor: string; reason: string; round?: number }
  | (PersonsWord & { type: 'discard'; round?: number })
  | (PersonsWord & { type: 'cancel'; force: boolean });

export type EventType = LifecycleEvent['type'];
export type EventOf<Type extends EventType> = Extract<LifecycleEvent, { type: Type }>;

/** Why a run may not go on: for now, or for good. */
export type Obstacle = EventOf<'wait' | 'abandon'>;

/** What the server does about a decision, in order, in the transaction that stores it. */
export type Effect =
  | { type: 'takeDeployment' | 'releaseDeployment' | 'wakeNextInLine' }
  | { type: 'setStandsAside'; standsAside: boolean }
  /** Cancels what has not started to apply, and deletes the saved plans. */
  | { type: 'cleanUp' }
  /** Sets the first round's jobs aside. */
  | { type: 'abandonRound' }
  /** Sets any round's jobs aside, and keeps what the run has pinned, its moves among that. */
  | { type: 'replanRound' }
  | { type: 'cancelQueuedApplies' }
  /** After a restore: what was approved has probably been created, and a running apply has probably begun. */
  | { type: 'assumeApplied' }
  | { type: 'recordApproval'; approver: string | null; comment?: string }
  | { type: 'withdrawApproval' }
  | (PersonsWord & { type: 'recordStop' })
  | { type: 'recordDenial' }
  | { type: 'recordOverride'; actor: string; reason: string }
  | { type: 'setWasAtRisk'; addresses: string[] }
  | { type: 'trustRestoredState' }
  | { type: 'note'; phase: string; diagnostic: Diagnostic }
  /** The actor is null for stackd itself. */
  | { type: 'audit'; actor: string | null; action: `run.${string}`; details: AuditDetails };

type AuditDetails = Record<string, string | number | boolean | undefined>;

export interface Decision extends RunState {
  readonly effects: readonly Effect[];
}
