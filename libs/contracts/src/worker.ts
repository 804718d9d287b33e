import { z } from 'zod';
import type { Type } from '#hcl';
import { WorkerOperation } from './access.js';
import { EngineRelease, Timestamp } from './common.js';
import { Diagnostic } from './diagnostic.js';
import { Deferral, PlanView } from './plan.js';
import { PlanOrigin, PolicyContent, PolicyResult, PolicyVersion } from './policy.js';
import { ResourceEvent, UsedProvider } from './run.js';
import { NamedValue, ValueSchema } from './value.js';

/*
 * The worker API, under /worker/v1. The first four routes take the worker token; the others take the job's credential.
 * Every call may be repeated safely.
 *
 *   PUT    /workers/:id                    Registration → 204. Repeated every `WORKER_HEARTBEAT_MS`; DELETE signs off
 *   POST   /recoveries                     Recovery → 204
 *   POST   /workers/:id/claims             Claim → Assignment, or 204 if no job came in time. job_not_claimable if the credential is spent
 *   DELETE /workers/:id/claims             → 204. The worker's waiting claim is answered at once, on whichever server
 *   POST   /jobs/:id/heartbeat             → Heartbeat, or lease_lost
 *   POST   /jobs/:id/engine                → 204, or lease_lost. An apply starts its engine only after this
 *   POST   /jobs/:id/ephemeral             → the values of the root module's ephemeral variables, as a .tfvars.json
 *   GET    /jobs/:id/archives/:archiveId   → a .tar.gz that the job's sources name
 *   POST   /jobs/:id/state                 StateUpload → 204, or state_rejected. Still taken after the lease ended
 *   GET    /jobs/:id/plan                  → the bundle that the plan job stored. From here on the apply is never repeated
 *   PUT    /jobs/:id/plan                  a bundle (application/zip) → 204, or plan_holds_token
 *   PUT    /jobs/:id/plan-json             PlanJsonUpload → 204
 *   POST   /jobs/:id/progress              Progress → 204. Still taken after the lease ended
 *   POST   /jobs/:id/result                JobResult → 204
 */

export const WORKER_HEARTBEAT_MS = 10_000;
/** Well within the time for which proxies keep an idle request open. */
export const MAX_CLAIM_WAIT_MS = 10_000;

export const Registration = z.object({
  name: z.string(),
  pool: z.string(),
  engines: z.array(EngineRelease).min(1),
  sandboxed: z.boolean(),
  /** A digest of its mirror's listing and its operator's lock file. */
  providerSupply: z.string().max(100).optional(),
});
export type Registration = z.infer<typeof Registration>;

export const WorkerSummary = Registration.omit({ sandboxed: true, providerSupply: true }).extend({
  id: z.string(),
  /** The jobs that it takes, by its token and its sandbox. */
  operations: z.array(WorkerOperation),
  lastSeenAt: Timestamp,
});
export type WorkerSummary = z.infer<typeof WorkerSummary>;

/** Raised when the server or the worker comes to rely on something that the other did not do before. */
export const WORKER_PROTOCOL = 5;

/** Repeats the registration, so that nothing stored can put speculative code beside this worker's token. */
export const Claim = Registration.pick({ pool: true, engines: true, sandboxed: true }).extend({
  protocol: z.literal(WORKER_PROTOCOL, "is another release's. Run servers and workers of one release of stackd"),
  /** Chosen by the worker, so that it can repeat a claim whose answer was lost. It never claims two jobs. */
  credential: z.string().min(32),
  /** An earlier call with this credential got no answer, and may have claimed a job. */
  repeated: z.boolean(),
  /** The server may give up sooner. */
  waitMs: z.number().min(0).max(MAX_CLAIM_WAIT_MS),
});
export type Claim = z.infer<typeof Claim>;

/** A module's constraint on a provider's version. The stack's choice overrules it. */
const ProviderPin = z.object({
  constraint: z.string(),
  range: Diagnostic.shape.range,
  /** The file that hides the constraint from the engine. It is written only if the version does not meet it. */
  override: z.object({ path: z.string(), text: z.string() }),
});

/** Paths are relative to the root module's folder. */
export const RootModule = z.object({
  /** The generated files, and the files of the user's modules that had to be patched. */
  files: z.array(z.object({ path: z.string(), text: z.string() })),
  /** The entries of the engine's `modules.json`, so that no job runs `init` or `get`. */
  modules: z.array(
    z.object({ key: z.string(), source: z.string(), version: z.string().optional(), directory: z.string() }),
  ),
  /** Remote sources, and where to unpack each. */
  packages: z.array(z.object({ archiveId: z.string(), directory: z.string() })),
  /** Without the built-in provider. A source has no host if it means the engine's own registry. */
  providers: z.array(
    z.object({
      source: z.string(),
      /** The stack's, which bind. */
      constraints: z.array(z.string()),
      pins: z.array(ProviderPin).optional(),
    }),
  ),
  /** Whether it has ephemeral variables to ask the server for. */
  ephemeral: z.boolean(),
});
export type RootModule = z.infer<typeof RootModule>;

const TaskBase = z.object({
  rootModule: RootModule,
  /** The upload, and the stack's folder within it. */
  sources: z.object({ archiveId: z.string(), stackDirectory: z.string() }),
  lockFile: z.string().optional(),
  /** The sensitive values that the task holds, as far as the server knows them. */
  secrets: z.array(z.string()).readonly(),
  /** Also true for those that only the engine will know, and for ephemeral ones. */
  holdsSecrets: z.boolean(),
  /** The name of the job's directory: the same for every plan and apply of one component instance. */
  directoryName: z.string().regex(/^[\w-]+$/),
});

/**
 * `forget` empties the state without an engine. The last three get no apply: `refresh` only re-reads the outputs,
 * `refresh-only` also tells what drifted and gives the refreshed state, and `adopt` gives a pushed state as upgraded.
 */
export const PlanMode = z.enum(['normal', 'destroy', 'forget', 'refresh', 'refresh-only', 'adopt']);
export type PlanMode = z.infer<typeof PlanMode>;

const ComponentTask = TaskBase.extend({
  mode: PlanMode,
  /** The component's outputs, so that those which state leaves out for being null can be restored, with their types. */
  outputs: z.array(z.object({ name: z.string(), sensitive: z.boolean(), nullType: z.custom<Type>().optional() })),
  /** The last recorded value of the inputs output, which plain states do not have. */
  recordedInputs: ValueSchema.optional(),
});

const EvaluateTask = TaskBase.extend({ kind: z.literal('evaluate') });
export type EvaluateTask = z.infer<typeof EvaluateTask>;

/** What is to be done with a plan's JSON. */
export const Inspection = z.object({
  origin: PlanOrigin,
  policies: z.array(PolicyVersion.extend(PolicyContent.shape)),
  /** Whether the server wants a copy. */
  upload: z.boolean(),
});
export type Inspection = z.infer<typeof Inspection>;

export const PlanJsonUpload = z.object({ json: z.string() });
export type PlanJsonUpload = z.infer<typeof PlanJsonUpload>;

export const PlanTask = ComponentTask.extend({
  kind: z.literal('plan'),
  /** False if the plan will never be applied, so that neither its bundle nor its refreshed state is wanted. */
  save: z.boolean(),
  /** Resources to replace, by their addresses within the component's module. */
  replace: z.array(z.string()).readonly().optional(),
  inspection: Inspection.optional(),
});
export type PlanTask = z.infer<typeof PlanTask>;

export const ApplyTask = ComponentTask.extend({
  kind: z.literal('apply'),
  /** The text of the late file. */
  lateValues: z.string(),
  /** The providers that the plan used: the apply uses exactly these. */
  providers: z.array(UsedProvider),
});
export type ApplyTask = z.infer<typeof ApplyTask>;

export const Task = z.discriminatedUnion('kind', [EvaluateTask, PlanTask, ApplyTask]);
export type Task = z.infer<typeof Task>;

export const Assignment = z.object({
  jobId: z.string(),
  runId: z.string(),
  engine: EngineRelease,
  timeLimitSeconds: z.number(),
  /** The lease ends this long after the last heartbeat. */
  leaseSeconds: z.number(),
  /** The server's public JWK, for sealing what the worker has to keep on disk. */
  sealingKey: z.record(z.string(), z.string()),
  task: Task,
  /** Whether to collect the logs of the engine and the providers. */
  debug: z.boolean().optional(),
  /** The plain state that the job starts from, if there is one. */
  state: z.string().optional(),
});
export type Assignment = z.infer<typeof Assignment>;

export const Heartbeat = z.object({ stop: z.enum(['interrupt', 'kill']).nullable() });
export type Heartbeat = z.infer<typeof Heartbeat>;

/** A checkpoint or the last state of an apply, or the refreshed state of an unchanged plan. */
export const StateUpload = z.object({
  /** A plain state, as the bare module would have it. */
  state: z.string(),
  /** The inputs output, if the state had it. */
  inputs: ValueSchema.optional(),
});
export type StateUpload = z.infer<typeof StateUpload>;

export const SEALING = { alg: 'ECDH-ES', enc: 'A256GCM' } as const;

/**
 * Says that an apply's engine has ended, with the state that its job could not deliver, if there is one. The worker that
 * finds it can read neither part: each is a compact JWE.
 */
export const Recovery = z.object({
  jobId: z.string(),
  /** The job's credential. */
  credential: z.string(),
  /** A `StateUpload` as JSON. */
  upload: z.string().optional(),
});
export type Recovery = z.infer<typeof Recovery>;

export const JournalEntry = ResourceEvent.extend({
  /** The SHA-256 in hex of an id that was redacted, by which the server finds the object in a state. */
  idDigest: z.string().optional(),
  /** It has an id, and the job held a sensitive value. */
  sensitive: z.literal(true).optional(),
});
export type JournalEntry = z.infer<typeof JournalEntry>;

export const Progress = z.object({
  /** Counts from 0 within a claim. A repeated number is ignored. */
  sequence: z.number().int().min(0),
  log: z.string(),
  resources: z.array(JournalEntry),
  /** Only for those who may read secrets. */
  debugLog: z.string().optional(),
});
export type Progress = z.infer<typeof Progress>;

const ResultBase = z.object({
  /** Redacted, with filenames as the engine gave them: relative to the root module's folder. */
  diagnostics: z.array(Diagnostic),
  providers: z.array(UsedProvider),
  /** The last of the job's progress, which saves a separate call. */
  progress: Progress.optional(),
});

export const JobResult = z.discriminatedUnion('outcome', [
  ResultBase.extend({ outcome: z.literal('failed') }),
  /** The root module's outputs, less stackd's own. */
  ResultBase.extend({ outcome: z.literal('evaluated'), outputs: z.array(NamedValue) }),
  ResultBase.extend({
    outcome: z.literal('planned'),
    changed: z.boolean(),
    /** The component's outputs as planned, with their unknown parts. */
    outputs: z.array(NamedValue),
    inputs: ValueSchema.optional(),
    view: PlanView,
    /** What the plan leaves to a later round. It then has no outputs, and is `changed` only if a part can be applied. */
    deferral: Deferral.omit({ component: true }).optional(),
    policies: z.array(PolicyResult).optional(),
  }),
  ResultBase.extend({ outcome: z.literal('applied'), outputs: z.array(NamedValue) }),
]);
export type JobResult = z.infer<typeof JobResult>;

/** One pool's jobs and live workers. */
export const Queue = z.object({
  pool: z.string(),
  queued: z.number().int(),
  running: z.number().int(),
  workers: z.number().int(),
});
export type Queue = z.infer<typeof Queue>;
