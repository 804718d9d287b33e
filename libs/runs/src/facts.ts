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
  /** While it waits for another deployment, later runs pass it. */
  readonly standsAside: boolean;
  /** Whether a state has changed since the current round read it. */
  readonly isStale: boolean;
  /** Whether a policy denied the current round, and nobody has overridden that. */
  readonly denied: boolean;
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
  /** A partial run that has applied since. */
  readonly partialRunId?: string | null;
  /** The database was restored, and no person has approved a creation here since. */
  readonly restored: boolean;
}

/** The other runs of a deployment group that were started with this one. */
export interface Rollout {
  readonly group: string;
  readonly failureTolerance: number;
  readonly eagerPlan: boolean;
  /** In the order of their deployments' declarations, which is also that of their ids. */
  readonly others: readonly RolloutMember[];
}

export interface RolloutMember {
  readonly id: string;
  readonly deployment: string;
  readonly status: RunStatus;
  readonly round: number;
  /** Its deployment is locked or on hold. */
  readonly isBlocked: boolean;
}

/** How a deployment in `depends_on` stands with a run's configuration, or with one of the same content. */
export interface Dependency {
  readonly deployment: string;
  readonly standing: 'applied' | 'rolled-back' | 'missing';
  /** Its run that was started with this one, or else one that is about to apply the configuration. */
  readonly run?: { readonly id: string; readonly status: RunStatus; readonly isSibling: boolean };
}

/** What a waiting run needs to know beyond its own rows. */
export interface AdmissionFacts {
  readonly hold?: Hold;
  readonly rollout?: Rollout;
  readonly dependencies?: readonly Dependency[];
  /** A run that was started later, passed this one, and has applied something else. */
  readonly overtakenBy?: string;
  /** Of the deployment's earlier runs that are queued and in line, at least the first of each kind. */
  readonly earlier: readonly { id: string; kind: RunKind }[];
}

/** The current round, as it was approved. */
export interface ApprovedPlan {
  /** Null if a rule approved it, or if there was nothing to approve. */
  readonly approver: string | null;
  /** The full addresses of the resources that it creates. */
  readonly creations: readonly string[];
}
