import type { Compiled, PinnedValues, UpstreamUse } from '#compiler';
import type { Deferral, EngineName, JobResult, JobStatus, NamedValue, PlanMode } from '#contracts';
import type { Type, Value } from '#hcl';
import type { Manifest } from '#sources';
import type { Configuration, DeploymentBlock, ProviderSlot } from '#stacks';
import type { Selection } from './selection.js';

/** What is fixed for a whole run. */
export interface RunSetting {
  readonly configuration: Configuration;
  readonly deployment: DeploymentBlock;
  readonly engine: EngineName;
  readonly pinned: PinnedValues;
  readonly destroy: boolean;
  /** False for a run that only plans. */
  readonly applies: boolean;
}

/** A component instance as its last apply left it. */
export interface StoredInstance {
  readonly resources: number;
  readonly providers: readonly ProviderSlot[];
  readonly dependencies: readonly string[];
  readonly inputs?: Value;
  readonly outputs?: readonly NamedValue[];
  /** Where it was before it first moved. */
  readonly firstAddress?: string;
  /** Set if this is the instance as the run's moves will leave it. */
  readonly moving?: PendingMove;
}

export interface DeploymentState {
  readonly stored: ReadonlyMap<string, StoredInstance>;
  /** The instances that earlier rounds of this run brought up to date. They are not planned again. */
  readonly settled: ReadonlySet<string>;
  /** By component: the resources to replace. */
  readonly replace?: ReadonlyMap<string, readonly string[]>;
  /** Set for a refresh or drift run. Other runs refresh only to read outputs. */
  readonly purpose?: 'refresh-only' | 'drift';
  /** Set for a partial run. */
  readonly selection?: Selection;
  /** Without it, plans get no fingerprints. */
  readonly tracking?: ChangeTracking;
}

export interface ChangeTracking {
  readonly sources: SourceFiles;
  readonly environment: RunEnvironment;
  /** An instance that still has this fingerprint is not planned. A full plan gives none. */
  appliedFingerprint(component: string): string | undefined;
}

export interface SourceFiles {
  readonly upload: Manifest;
  readonly stackDirectory: string;
  readonly packages: readonly { readonly name: string; readonly manifest: Manifest }[];
}

/** What decides a plan from outside the configuration, read once when a run starts. */
export interface RunEnvironment {
  /** The engine, the pools, and what goes into the claims of tokens. */
  readonly settings: string;
  /** Stands for the providers that the workers supply where the stack locks none. */
  readonly workerProviders: string;
  /** A revision changes when its variable is set, and tells nothing of the value. */
  readonly variables: readonly { readonly store: string; readonly key: string; readonly revision: string }[];
}

/** Until the moves are made, the state of an instance that gains or loses resources is kept with the run. */
export type PendingMove = 'renamed' | 'rewritten';

export interface DeclaredOutput {
  readonly name: string;
  readonly sensitive: boolean;
  /** The engines forget the type of a null output, and dependants would then see it change. */
  readonly nullType?: Type;
}

interface ComponentSpec {
  readonly compiled: Compiled;
  readonly component: string;
  readonly mode: PlanMode;
  readonly outputs: readonly DeclaredOutput[];
  readonly recordedInputs?: Value;
  readonly firstAddress?: string;
}

export type JobSpec = Work & {
  /** Set if its code is not that of the run's configuration. */
  readonly configurationId?: string;
};

type Work =
  | { readonly kind: 'evaluate'; readonly compiled: Compiled; readonly questions: readonly string[] }
  | (ComponentSpec & {
      readonly kind: 'plan';
      readonly save: boolean;
      readonly replace?: readonly string[];
      /** The instance's fingerprint, but for the upstream outputs. */
      readonly draft?: string;
      readonly moving?: PendingMove;
    })
  | (ComponentSpec & {
      readonly kind: 'apply';
      readonly lateValues: string;
      readonly dependencies: readonly string[];
      /** Its plan left resources to a later round. */
      readonly partial?: true;
    });

export interface JobRequest {
  /** Unique within a round. */
  readonly key: string;
  readonly spec: JobSpec;
  /** Lower goes first. */
  readonly priority: number;
}

export interface JobRecord {
  readonly spec: JobSpec;
  readonly status: JobStatus;
  readonly priority: number;
  /** It failed only because its run was cancelled. */
  readonly interrupted?: boolean;
  /** With its diagnostics mapped to the user's files. */
  readonly result?: JobResult;
}

/** The jobs of one round, by key. */
export type RoundJobs = ReadonlyMap<string, JobRecord>;

export interface Step {
  readonly component: string;
  /**
   * `keep` stores what an unchanged plan read. `drop` deletes the record of an instance that has no resources. `leave`
   * is for an instance that was not planned, and only keeps the others in order.
   */
  readonly action: 'apply' | 'keep' | 'drop' | 'leave';
  /** For one that is left as unchanged: the planned outputs that this rests on. */
  readonly uses?: readonly UpstreamUse[];
  /** The steps that must be done first. */
  readonly after: readonly string[];
  /** To be recorded with the instance. */
  readonly dependencies: readonly string[];
}

/** What it takes to apply a planned round. */
export interface Schedule {
  /** Each comes after those that it waits for. */
  readonly steps: readonly Step[];
  readonly deferred: readonly Deferral[];
  /** The planned outputs that chose instances, inputs or providers. */
  readonly decisive: readonly UpstreamUse[];
  /** The stack's outputs, if the round settled them when it was planned. */
  readonly outputs?: readonly NamedValue[];
  /** Those that a partial run leaves as they are. */
  readonly keptOutputs?: readonly NamedValue[];
}

export function jobKey(purpose: 'plan' | 'refresh' | 'apply', component: string): string {
  return `${purpose} ${component}`;
}

export function isUnfinished({ status }: JobRecord): boolean {
  return status === 'queued' || status === 'running';
}
