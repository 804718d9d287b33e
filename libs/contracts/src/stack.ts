import { z } from 'zod';
import { EngineName, Name, PageQuery, Timestamp } from './common.js';
import { Diagnostic } from './diagnostic.js';
import { RunSummary } from './run.js';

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
  componentInSubject: z.boolean().default(false),
  /** Whoever uploaded a run's configuration or started the run may not approve it, and neither may a rule. */
  separateApprover: z.boolean().default(false),
  /** The stacks that may read its published outputs. `*` is every stack. */
  readers: z.array(z.string()).default([]),
  createdAt: Timestamp,
});
export type Stack = z.infer<typeof Stack>;

export const UpdateStack = z.strictObject({
  project: Name.optional(),
  engine: EngineName.nullable().optional(),
  pool: Name.optional(),
  applyPool: Name.nullable().optional(),
  componentInSubject: z.boolean().optional(),
  separateApprover: z.boolean().optional(),
});
export type UpdateStack = z.infer<typeof UpdateStack>;

export const CreateStack = UpdateStack.extend({ name: Name });
export type CreateStack = z.infer<typeof CreateStack>;

export const UploadQuery = z.object({
  /** The stack's folder within the archive. */
  directory: z.string().max(1000).default('.'),
});
export type UploadQuery = z.infer<typeof UploadQuery>;

export const UploadedConfiguration = z.object({
  id: z.string(),
  stack: z.string(),
  deployments: z.array(z.string()),
  author: z.string().nullable().default(null),
  /** Its author could only plan, so it is never applied. */
  speculative: z.boolean().default(false),
  /** Warnings only: an upload with errors is refused. */
  diagnostics: z.array(Diagnostic),
  createdAt: Timestamp,
});
export type UploadedConfiguration = z.infer<typeof UploadedConfiguration>;

export const Deployment = z.object({
  id: z.string(),
  name: z.string(),
  engine: EngineName.nullable(),
  components: z.array(z.object({ address: z.string(), resources: z.number().int(), serial: z.number().int() })),
  latestRun: RunSummary.nullable().default(null),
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

export const StateQuery = z.object({
  component: z.string().max(4000),
  /** The id of a state version; the newest by default. */
  version: z.string().max(100).optional(),
});
export type StateQuery = z.infer<typeof StateQuery>;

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
  createdAt: Timestamp,
});
export type StateVersion = z.infer<typeof StateVersion>;
