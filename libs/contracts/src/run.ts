import { z } from 'zod';
import { Aftermath } from './aftermath.js';
import { EngineRelease, PageQuery, Timestamp } from './common.js';
import { Diagnostic } from './diagnostic.js';
import { ChangeCounts, Move } from './plan.js';
import { PolicyOverride } from './policy.js';

export const StartRuns = z.strictObject({
  configurationId: z.string().max(100),
  /** A `plan` run is never applied. */
  operation: z.enum(['plan', 'apply', 'destroy']),
  /** All by default. */
  deployments: z.array(z.string().max(200)).min(1).max(500).optional(),
  /** Approves every round in advance. */
  autoApprove: z.boolean().default(false),
  /** Changes no resource: only brings states and outputs up to date with what exists. */
  refreshOnly: z.boolean().default(false),
  /** Resources to replace although they have not changed, such as `component.app.aws_instance.web[0]`. */
  replace: z.array(z.string().max(4000)).max(100).default([]),
  /** Does not plan the instances whose code and inputs are as at their last apply. */
  changedOnly: z.boolean().default(false),
  /** Works only on these blocks, instances or embedded stacks, such as `component.app["eu"]`. */
  include: z.array(z.string().max(4000)).max(500).default([]),
  /** Leaves these out. */
  exclude: z.array(z.string().max(4000)).max(500).default([]),
  /** Keeps each component's plan as JSON. This and `debug` take the permission to read secrets. */
  planJson: z.boolean().default(false),
  /** Keeps the logs of the engine and the providers. */
  debug: z.boolean().default(false),
});
export type StartRuns = z.input<typeof StartRuns>;

/** For a retry or a rollback. The approval of an earlier run is never carried over. */
export const Restart = z.strictObject({ autoApprove: StartRuns.shape.autoApprove });
export type Restart = z.input<typeof Restart>;

/** What a rollback would do now. */
export const RollbackTarget = z.object({
  /** The configuration that the deployment last applied, in full or in part. */
  from: z.string(),
  configurationId: z.string(),
  /** When the deployment last applied that one. */
  appliedAt: Timestamp,
});
export type RollbackTarget = z.infer<typeof RollbackTarget>;

export const CheckDrift = z.strictObject({
  /** By default, all that have been applied. */
  deployments: StartRuns.shape.deployments,
});
export type CheckDrift = z.infer<typeof CheckDrift>;

/** A `drift` check is a `plan` run that only refreshes. A `push` is an `apply` run that only stores a state. */
export const RunMode = z.enum(['normal', 'refresh-only', 'drift', 'push']);
export type RunMode = z.infer<typeof RunMode>;

const ACTIVE_STATUSES = ['queued', 'planning', 'awaiting_approval', 'approved', 'applying'] as const;
const FINAL_STATUSES = ['planned', 'applied', 'failed', 'discarded', 'stale', 'cancelled'] as const;

export const RunStatus = z.enum([...ACTIVE_STATUSES, ...FINAL_STATUSES]);
export type RunStatus = z.infer<typeof RunStatus>;

export function isFinal(status: RunStatus): boolean {
  return FINAL_STATUSES.some((final) => final === status);
}

export const ComponentStatus = z.enum([
  'waiting',
  'planning',
  'planned',
  'unchanged',
  'deferred',
  'applying',
  'applied',
  'failed',
  'cancelled',
  'skipped',
]);
export type ComponentStatus = z.infer<typeof ComponentStatus>;

export const ComponentProgress = z.object({
  /** An instance, or a block whose instances are not known yet. */
  component: z.string(),
  status: ComponentStatus,
  /** Why it is deferred or skipped. */
  reason: z.string().optional(),
  counts: ChangeCounts.optional(),
  /** The instances and deferred blocks that it reads or waits for, as far as they are known. */
  dependsOn: z.array(z.string()).optional(),
});
export type ComponentProgress = z.infer<typeof ComponentProgress>;

export const UsedProvider = z.object({
  source: z.string(),
  version: z.string(),
  /** The `h1:` hash of the package that ran. */
  hash: z.string(),
  trustedBy: z.enum(['stack-lock-file', 'operator-lock-file', 'mirror']),
});
export type UsedProvider = z.infer<typeof UsedProvider>;

/** A planned change that an interrupted apply may have made, and that the state does not record. */
export const ResourceAtRisk = z.object({
  component: z.string(),
  address: z.string(),
  /** `unknown` if the worker was lost before it reported this resource. */
  step: z.enum(['started', 'finished', 'unknown']),
  id: z.string().optional(),
  /** The id is from a job that held a sensitive value, so webhooks get none. */
  sensitive: z.literal(true).optional(),
});
export type ResourceAtRisk = z.infer<typeof ResourceAtRisk>;

/** Why no apply of a deployment starts. */
export const Hold = z.object({
  since: Timestamp,
  /** The run whose apply was interrupted. */
  runId: z.string(),
  /** The objects that may have been created, and that no state records. */
  atRisk: z.array(ResourceAtRisk),
  /** The components whose worker was lost, and may still be applying them. */
  mayBeRunning: z.array(z.string()),
  /** HCL that adopts the objects whose ids are known. Empty if there are none. */
  importBlocks: z.string(),
});
export type Hold = z.infer<typeof Hold>;

export const RunSummary = z.object({
  id: z.string(),
  stack: z.string(),
  deployment: z.string(),
  configurationId: z.string(),
  operation: StartRuns.shape.operation,
  mode: RunMode,
  replace: z.array(z.string()),
  changedOnly: z.boolean(),
  /** With either of these the run is partial, and does not count as applying its configuration. */
  include: z.array(z.string()),
  exclude: z.array(z.string()),
  /** A drift check or a refresh-only run found resources changed outside stackd. Its plan lists them as `drift`. */
  drifted: z.boolean(),
  /** Also set for `destroy = true`, and for a deployment whose block was deleted. */
  destroy: z.boolean(),
  autoApprove: z.boolean(),
  /** Set for a rollback: the configuration that it leaves. */
  rollbackFrom: z.string().nullable(),
  /** The run that it starts again. */
  retryOf: z.string().nullable(),
  /** Who started it. Null if a change upstream or the schedule of drift checks did. */
  author: z.string().nullable(),
  /** A policy denied its latest plan, and nobody has overridden that. */
  denied: z.boolean().default(false),
  /** Whether it keeps its plans as JSON, and its debug logs. */
  planJson: z.boolean().default(false),
  debug: z.boolean().default(false),
  status: RunStatus,
  /** What the run waits for, or why it ended as it did. */
  reason: z.string().nullable(),
  /** The current round: 0 while queued. */
  rounds: z.number().int(),
  engine: EngineRelease.nullable(),
  createdAt: Timestamp,
  finishedAt: Timestamp.nullable(),
  /** Once it has ended: for how long any of its jobs ran. For the rest it waited, for a person, a run or a worker. */
  workSeconds: z.number().nullable().default(null),
});
export type RunSummary = z.infer<typeof RunSummary>;

/** In seconds. Undefined until it has ended. A run that ended under release 0.1.0 counts all its time as work. */
export function timeSpent(run: RunSummary): { working: number; waiting: number } | undefined {
  if (!run.finishedAt) return undefined;
  const total = (Date.parse(run.finishedAt) - Date.parse(run.createdAt)) / 1000;
  const working = Math.min(run.workSeconds ?? total, total);
  return { working, waiting: total - working };
}

/** Whether it has ended short of its goal, and can be started again. A push's state is gone when its run ends. */
export function isRetryable({ status, mode }: Pick<RunSummary, 'status' | 'mode'>): boolean {
  return isFinal(status) && status !== 'planned' && status !== 'applied' && mode !== 'push';
}

export type RunSelection = Pick<RunSummary, 'include' | 'exclude'>;

export function isPartial({ include, exclude }: RunSelection): boolean {
  return include.length + exclude.length > 0;
}

export const RunQuery = PageQuery.extend({
  stack: z.string().max(200).optional(),
  deployment: z.string().max(200).optional(),
  /** `false` leaves them out. */
  driftChecks: z.enum(['true', 'false']).optional(),
  /** May be repeated. */
  status: z
    .union([RunStatus, z.array(RunStatus)], { error: `must be one of ${RunStatus.options.join(', ')}` })
    .optional(),
});
export type RunQuery = z.infer<typeof RunQuery>;

export const Approval = z.object({
  round: z.number().int(),
  /** Null if a rule approved the round, or if it changed nothing. */
  approver: z.string().nullable(),
  comment: z.string().nullable(),
  approvedAt: Timestamp,
});
export type Approval = z.infer<typeof Approval>;

/** Who cancelled or discarded a run. */
export const StoppedBy = z.object({ actor: z.string(), comment: z.string().nullable(), at: Timestamp });
export type StoppedBy = z.infer<typeof StoppedBy>;

export const Run = RunSummary.extend({
  /** Who uploaded its configuration, and the git commit that this was fetched from. */
  uploader: z.string().optional(),
  commit: z.string().optional(),
  stoppedBy: StoppedBy.optional(),
  approvals: z.array(Approval),
  overrides: z.array(PolicyOverride).optional(),
  /** Whether any round's plan changes anything, outputs included. */
  changed: z.boolean(),
  components: z.array(ComponentProgress),
  /** Over all rounds, without no-ops and reads. */
  changes: z.array(z.object({ component: z.string(), address: z.string(), actions: z.array(z.string()) })),
  /** What the stack's `moved` blocks do. Left out if that is nothing. */
  moves: z.array(Move).optional(),
  providers: z.array(UsedProvider),
  atRisk: z.array(ResourceAtRisk),
  /** Set once it has failed or been cancelled with changes planned, or has ended between two rounds. */
  aftermath: Aftermath.optional(),
  /** The deployment's hold, while it lasts, if this run caused it or is held back by it. */
  hold: Hold.optional(),
  diagnostics: z.array(Diagnostic),
});
export type Run = z.infer<typeof Run>;

export const StartedRuns = z.object({ runs: z.array(RunSummary) });
export type StartedRuns = z.infer<typeof StartedRuns>;

export const RunDecision = z.strictObject({
  /** The round that was reviewed. With it, a repeated request cannot approve a later round unseen. */
  round: z.number().int().min(1).optional(),
  comment: z.string().max(2000).optional(),
});
export type RunDecision = z.infer<typeof RunDecision>;

export const Cancellation = z.strictObject({
  /** Kills engines instead of interrupting them. */
  force: z.boolean().default(false),
  comment: z.string().max(2000).optional(),
});
export type Cancellation = z.input<typeof Cancellation>;

export const PlanQuery = z.object({ round: z.coerce.number().int().min(1).optional() });
export type PlanQuery = z.infer<typeof PlanQuery>;

export const JobKind = z.enum(['evaluate', 'plan', 'apply']);
export type JobKind = z.infer<typeof JobKind>;

export const JobStatus = z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled']);
export type JobStatus = z.infer<typeof JobStatus>;

export const JobQuery = PageQuery.extend({ status: JobStatus.extract(['queued', 'running']).optional() });
export type JobQuery = z.infer<typeof JobQuery>;

/** An identity token that a job was given: its claims, never the token. */
export const JobIdentity = z.object({ name: z.string(), claims: z.record(z.string(), z.unknown()) });
export type JobIdentity = z.infer<typeof JobIdentity>;

export const Job = z.object({
  id: z.string(),
  runId: z.string(),
  round: z.number().int(),
  kind: JobKind,
  component: z.string().nullable(),
  status: JobStatus,
  identities: z.array(JobIdentity),
  createdAt: Timestamp,
  startedAt: Timestamp.nullable(),
  finishedAt: Timestamp.nullable(),
});
export type Job = z.infer<typeof Job>;

/** A step of an apply, as the engine reported it. */
export const ResourceEvent = z.object({
  address: z.string(),
  action: z.string(),
  step: z.enum(['started', 'finished', 'failed']),
  /** The object's id in its provider, where the engine gave one. */
  id: z.string().optional(),
  seconds: z.number().optional(),
});
export type ResourceEvent = z.infer<typeof ResourceEvent>;

/** The data of a server-sent event. The stream ends after the event with a final run status. */
export const RunEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('run'), status: RunStatus, round: z.number().int(), reason: z.string().nullable() }),
  /** A round's plan is complete and can be read. */
  z.object({ type: z.literal('plan'), round: z.number().int() }),
  /** `gone` withdraws a block whose instances have become known. */
  ComponentProgress.extend({ type: z.literal('component'), round: z.number().int(), gone: z.boolean().optional() }),
  ResourceEvent.extend({ type: z.literal('resource'), component: z.string() }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
