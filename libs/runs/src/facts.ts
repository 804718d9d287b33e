import type { DeploymentLock, Hold, RunStatus } from '#contracts';
import type { RunKind, RunOrigin } from './kinds.js';

/** How an applying run ends early. No further apply starts, and those that run are left to end, interrupted or killed. */
export type Stop = 'drain' | 'interrupt' | 'kill';

/** What the machine decides. */
export interface RunState {
  readonly status: RunStatus;
  /** 0 while queued. */
  readonly round: number;
  /** What the run waits for, or why it ended as it did. */
  readonly reason: string | null;
  readonly stop: Stop | null;
}

/** What the rows of a run, its stack and its deployment say. */
export interface RunFacts extends RunState {
  readonly id: string;
  readonly kind: RunKind;
  readonly origin: RunOrigin;
  readonly author: string | null;
  readonly autoApprove: boolean;
  readonly destroy: boolean;
  /** No approver of its deployment has vouched for its code. */
  readonly speculative: boolean;
  /** Whether a state has changed since the current round read it. */
  readonly isStale: boolean;
  /** What was at risk when a person ended a hold while this run waited. */
  readonly wasAtRisk: readonly string[];
  readonly configuration: ConfigurationFacts;
  readonly stack: { readonly name: string; readonly separateApprover: boolean };
  readonly deployment: DeploymentFacts;
}

export interface ConfigurationFacts {
  readonly id: string;
  readonly author: string;
  readonly speculative: boolean;
  /** The deployments that its author's role was for. Undefined for the whole stack. */
  readonly authorDeployments?: readonly string[];
}

export interface DeploymentFacts {
  readonly name: string;
  readonly lock: DeploymentLock | null;
  /** The only run that may change the state just now. */
  readonly activeRunId: string | null;
  /** The last that was applied. */
  readonly configurationId: string | null;
  /** The database was restored, and no person has approved a creation here since. */
  readonly restored: boolean;
}

/** The other runs of a deployment group that were started with this one. */
export interface Rollout {
  readonly group: string;
  readonly failureTolerance: number;
  readonly eagerPlan: boolean;
  readonly others: readonly { status: RunStatus; round: number; count: number }[];
}

/** What a waiting run needs to know beyond its own rows. */
export interface AdmissionFacts {
  readonly hold?: Hold;
  readonly rollout?: Rollout;
  /** Of the deployment's earlier runs that are queued and not speculative, at least the first of each kind. */
  readonly earlier: readonly { id: string; kind: RunKind }[];
}

/** The current round, as it was approved. */
export interface ApprovedPlan {
  /** Null if a rule approved it, or if there was nothing to approve. */
  readonly approver: string | null;
  /** The full addresses of the resources that it creates. */
  readonly creations: readonly string[];
}
