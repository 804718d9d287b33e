import { z } from 'zod';
import { DEPLOYMENT_NAME } from './access.js';
import { EngineName, Name, PageQuery, Timestamp } from './common.js';
import { StackOrigin } from './origin.js';
import { Hold, RunSummary } from './run.js';

const YEAR_SECONDS = 365 * 24 * 3600;

/** As in HCP Terraform, whose first project is "Default Project". Subjects carry it unchanged. */
const ProjectName = z
  .string()
  .regex(
    /^[\p{L}\p{N}_][\p{L}\p{N}\p{M}_. -]{0,89}(?<! )$/u,
    'must be 1 to 90 letters, digits, "_", "." or "-", with spaces only between them',
  );

export const Stack = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  /** Null leaves the choice open: a deployment then keeps the engine that first applied it. */
  engine: EngineName.nullable(),
  /** The pool of workers that evaluates and plans. */
  pool: z.string(),
  /** Null applies on `pool` too. */
  applyPool: z.string().nullable(),
  /** The subject of its identity tokens names the component instance too. */
  componentInSubject: z.boolean(),
  /** Whoever uploaded a run's configuration or started the run may not approve it, and neither may a rule. */
  separateApprover: z.boolean(),
  /** The runs that git starts have `changedOnly`. */
  changedOnly: z.boolean(),
  /** Seconds between scheduled drift checks. Null schedules none. */
  driftInterval: z.number().int().nullable(),
  /** The stacks that may read its published outputs. `*` is every stack. */
  readers: z.array(z.string()),
  /** Where its files are kept, if that is known. */
  origin: StackOrigin.nullable(),
  createdAt: Timestamp,
});
export type Stack = z.infer<typeof Stack>;

export const UpdateStack = z.strictObject({
  project: ProjectName.optional(),
  engine: EngineName.nullable().optional(),
  pool: Name.optional(),
  applyPool: Name.nullable().optional(),
  componentInSubject: z.boolean().optional(),
  separateApprover: z.boolean().optional(),
  changedOnly: z.boolean().optional(),
  driftInterval: z.number().int().min(5).max(YEAR_SECONDS).nullable().optional(),
});
export type UpdateStack = z.infer<typeof UpdateStack>;

export const CreateStack = UpdateStack.extend({
  name: Name,
  /** Takes the name of a deleted stack, with whatever outside stackd still trusts that name. */
  reuseName: z.boolean().optional(),
});
export type CreateStack = z.infer<typeof CreateStack>;

export const DeletedStack = z.object({
  name: z.string(),
  /** What else named it, and was changed or deleted with it. */
  withdrawn: z.array(z.string()),
  /** What may still name it, and is left to people. */
  remaining: z.array(z.string()),
});
export type DeletedStack = z.infer<typeof DeletedStack>;

const Reason = z.string().trim().min(1, 'must not be empty').max(2000);

/** Null takes a setting back. */
export const UpdateDeployment = z.strictObject({
  concurrency: z.number().int().min(1).max(10_000).nullable().optional(),
  pool: Name.nullable().optional(),
  applyPool: Name.nullable().optional(),
});
export type UpdateDeployment = z.infer<typeof UpdateDeployment>;

export const LockDeployment = z.strictObject({ reason: Reason });
export type LockDeployment = z.infer<typeof LockDeployment>;

export const UnlockQuery = z.object({
  /** That of the lock which the caller has seen. Any other lock is then left in place. */
  lockedAt: Timestamp.optional(),
});
export type UnlockQuery = z.infer<typeof UnlockQuery>;

/** The reason says what became of the resources at risk. */
export const ResumeDeployment = z.strictObject({ reason: Reason });
export type ResumeDeployment = z.infer<typeof ResumeDeployment>;

export const RenameDeployment = z.strictObject({
  name: z.string().regex(DEPLOYMENT_NAME, 'must be 1 to 200 characters, without ":", "*" or control characters'),
  /** Goes ahead although roles for the new name come to cover the deployment. It takes an admin of all stacks. */
  force: z.boolean().optional(),
});
export type RenameDeployment = z.infer<typeof RenameDeployment>;

export const RenamedDeployment = z.object({
  name: z.string(),
  from: z.string(),
  /** The API tokens and sign-in rules that covered it by its old name, and no longer do. */
  losing: z.array(z.string()),
});
export type RenamedDeployment = z.infer<typeof RenamedDeployment>;

export const DeploymentLock = z.object({ reason: z.string(), lockedBy: z.string(), lockedAt: Timestamp });
export type DeploymentLock = z.infer<typeof DeploymentLock>;

/** The last finished drift check, unless the deployment was destroyed since. */
export const DriftStatus = z.object({
  runId: z.string(),
  checkedAt: Timestamp,
  /** `resolved`: it found drift, and a later run has been applied. `failed`: the check itself failed. */
  status: z.enum(['none', 'drifted', 'resolved', 'failed']),
});
export type DriftStatus = z.infer<typeof DriftStatus>;

export const Deployment = z.object({
  id: z.string(),
  name: z.string(),
  engine: EngineName.nullable(),
  /** The last that it applied in full, unless it was destroyed since. */
  configurationId: z.string().nullable(),
  /** The oldest first. Left out if it was never renamed. */
  formerNames: z.array(z.string()).optional(),
  /** How many of its jobs may run at a time. Null sets no limit. */
  concurrency: z.number().int().nullable(),
  /** Takes the place of both of the stack's pools. */
  pool: z.string().nullable(),
  /** Takes the place of any other pool for its applies. */
  applyPool: z.string().nullable(),
  components: z.array(z.object({ address: z.string(), resources: z.number().int(), serial: z.number().int() })),
  /** Rises whenever a state or an output changes. */
  revision: z.number().int().default(0),
  /** Excluding drift checks. */
  latestRun: RunSummary.nullable(),
  /** Oldest first. */
  awaitingApproval: z.array(RunSummary),
  /** The last partial run that began to apply, until a whole configuration is applied again. */
  partialRunId: z.string().nullable(),
  lock: DeploymentLock.nullable(),
  hold: Hold.nullable(),
  drift: DriftStatus.nullable(),
  createdAt: Timestamp,
});
export type Deployment = z.infer<typeof Deployment>;

/** The shape of `terraform output -json`. Numbers are exact, so read it losslessly. */
export const Outputs = z.record(
  z.string(),
  z.object({
    sensitive: z.boolean(),
    type: z.unknown(),
    value: z.unknown(),
    /** The value is sensitive and the caller may not read secrets, so type and value are null. */
    withheld: z.literal(true).optional(),
  }),
);
export type Outputs = z.infer<typeof Outputs>;

export const OutputsQuery = z.object({
  /** `false` withholds sensitive values even from a caller who may read them, and so leaves no audit event. */
  secrets: z.enum(['true', 'false']).default('true'),
  /** Gives only this output, if there is one, and so reveals and audits no other. */
  name: z.string().max(4000).optional(),
});
export type OutputsQuery = z.infer<typeof OutputsQuery>;

export const StateQuery = z.object({
  component: z.string().max(4000),
  /** The id of a state version; the newest by default. */
  version: z.string().max(100).optional(),
});
export type StateQuery = z.infer<typeof StateQuery>;

export const PushState = z.strictObject({
  /** Gives the module and the providers. By default the last that was applied, or else the newest upload. */
  configurationId: z.string().max(100).optional(),
  component: z.string().max(4000),
  /** The text of a plain Terraform state file. */
  state: z.string(),
  /** Adopts only this child module's part, such as `module.network`. */
  module: z.string().max(4000).optional(),
  /** Replaces a state of another lineage or of a higher serial. */
  force: z.boolean().default(false),
});
export type PushState = z.input<typeof PushState>;

export const StateVersionQuery = PageQuery.extend({ component: z.string().max(4000).optional() });
export type StateVersionQuery = z.infer<typeof StateVersionQuery>;

export const StateVersion = z.object({
  id: z.string(),
  component: z.string(),
  serial: z.number().int(),
  resources: z.number().int(),
  /** An identity token was found in this state and removed. */
  scrubbed: z.boolean(),
  /** Delivered late by a worker that had lost its lease, and kept beside the history rather than in it. */
  recoverable: z.boolean(),
  jobId: z.string().nullable(),
  /** The run whose moves gave it resources of other components, or took some away. */
  movedBy: z.string().optional(),
  createdAt: Timestamp,
});
export type StateVersion = z.infer<typeof StateVersion>;
