import { z } from 'zod';
import { Name, Timestamp } from './common.js';

export const ALL_NAMESPACES = '*';

function filesEndingIn(suffix: RegExp, endings: string): z.ZodArray<z.ZodType<PolicyFile, PolicyFile>> {
  const path = z
    .string()
    .max(500)
    .refine((text) => text.split('/').every((part) => /^[^.\p{Cc}\\]\P{Cc}*$/u.test(part)), {
      error: 'must be a relative path, none of whose parts starts with "."',
    })
    .regex(suffix, `must end in ${endings}`);
  return z
    .array(z.strictObject({ path, text: z.string() }))
    .max(2000)
    .refine((files) => new Set(files.map((file) => file.path)).size === files.length, 'must not repeat a path');
}

export const PolicyFile = z.object({ path: z.string(), text: z.string() });
export type PolicyFile = z.infer<typeof PolicyFile>;

export const RULE_FILE = /\.rego$/;
export const DATA_FILE = /\.(json|ya?ml)$/;

export const SetPolicy = z.strictObject({
  /** Null for all stacks. They need not exist yet. */
  stacks: z.array(Name).min(1).max(500).nullable().default(null),
  /** The packages whose rules count, or `*` for all. */
  namespaces: z.array(z.string().max(200)).min(1).max(100).default(['main']),
  modules: filesEndingIn(RULE_FILE, '.rego').min(1),
  /** A file's folder is its place under `data`. */
  data: filesEndingIn(DATA_FILE, '.json, .yaml or .yml').default([]),
});
export type SetPolicy = z.input<typeof SetPolicy>;

/** One content of a policy. */
export const PolicyVersion = z.object({ name: z.string(), digest: z.string() });
export type PolicyVersion = z.infer<typeof PolicyVersion>;

export const PolicySummary = PolicyVersion.extend({
  /** Null for all stacks. */
  stacks: z.array(z.string()).nullable(),
  updatedBy: z.string(),
  updatedAt: Timestamp,
});
export type PolicySummary = z.infer<typeof PolicySummary>;

export const PolicyContent = z.object({
  /** By package: the names in it that Conftest would take for rules. */
  rules: z.array(z.object({ namespace: z.string(), names: z.array(z.string()) })),
  modules: z.array(PolicyFile),
  data: z.array(PolicyFile),
});
export type PolicyContent = z.infer<typeof PolicyContent>;

export const Policy = PolicySummary.extend(PolicyContent.shape);
export type Policy = z.infer<typeof Policy>;

export const PolicyMessage = z.object({
  /** `error`: the policy could not be evaluated, which stops a round as a denial does. */
  level: z.enum(['deny', 'warn', 'error']),
  /** Such as `main.deny_public`. */
  rule: z.string().optional(),
  /** Redacted. */
  message: z.string(),
  /** The plan held a sensitive value, which the message may still quote in some form. Do not pass it on. */
  sensitive: z.literal(true).optional(),
});
export type PolicyMessage = z.infer<typeof PolicyMessage>;

/** What one policy said of one component's plan. */
export const PolicyResult = PolicyVersion.extend({ messages: z.array(PolicyMessage) });
export type PolicyResult = z.infer<typeof PolicyResult>;

export const PolicyFinding = PolicyMessage.extend({ policy: z.string(), component: z.string() });
export type PolicyFinding = z.infer<typeof PolicyFinding>;

/** What the stack's policies said of a round. */
export const PolicyCheck = z.object({ policies: z.array(PolicyVersion), findings: z.array(PolicyFinding) });
export type PolicyCheck = z.infer<typeof PolicyCheck>;

export function isDenial({ level }: PolicyMessage): boolean {
  return level !== 'warn';
}

export const OverridePolicy = z.strictObject({
  /** The round whose denials were read. With it, a repeated request cannot override a later round unseen. */
  round: z.number().int().min(1).optional(),
  reason: z.string().trim().min(1, 'must not be empty').max(2000),
});
export type OverridePolicy = z.infer<typeof OverridePolicy>;

export const PolicyOverride = z.object({
  round: z.number().int(),
  actor: z.string(),
  reason: z.string(),
  overriddenAt: Timestamp,
});
export type PolicyOverride = z.infer<typeof PolicyOverride>;

/** The member `stackd` of a plan's JSON, whose names are written as the engines write theirs. */
export const PlanOrigin = z.object({
  stack: z.string(),
  project: z.string(),
  deployment: z.string(),
  component: z.string(),
  author: z.string(),
  uploader: z.string(),
  commit: z.string().nullable(),
  run: z.object({ id: z.string(), round: z.number().int(), destroy: z.boolean(), refresh_only: z.boolean() }),
});
export type PlanOrigin = z.infer<typeof PlanOrigin>;

export const PlanJsonQuery = z.object({
  component: z.string().max(4000),
  /** The newest by default. */
  round: z.coerce.number().int().min(1).optional(),
});
export type PlanJsonQuery = z.infer<typeof PlanJsonQuery>;

/** Scanners look for `.json`. Uploads leave such files out, since they hold sensitive values. */
export const PLAN_JSON_SUFFIX = '.tfplan.json';

/** A name that any file system takes. Two instances of one component may differ only in what it leaves out. */
export function planJsonName(component: string): string {
  return `${component
    .replace(/[^\w.-]+/g, '_')
    .replace(/_$/, '')
    .slice(0, 200)}${PLAN_JSON_SUFFIX}`;
}
