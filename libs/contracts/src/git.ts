import { z } from 'zod';
import { isPrivateChannel } from './access.js';
import { Timestamp } from './common.js';
import { Diagnostic } from './diagnostic.js';

export const GitHostName = z.enum(['github', 'gitlab']);
export type GitHostName = z.infer<typeof GitHostName>;

const HostUrl = z
  .string()
  .max(1000)
  .refine(isPrivateChannel, { error: 'must be an https:// URL; plain HTTP is only for loopback hosts', abort: true })
  .regex(/^[^?#@]*$/, 'must have no credentials, query or fragment')
  .overwrite((url) => new URL(url).href.replace(/\/+$/, ''));

const Branch = z
  .string()
  .min(1)
  .max(255)
  .refine((name) => !/^[-/.]|[\p{Cc}\s:*?[\\^~]|\.\.|\/[./]|@\{|[/.]$/u.test(name), 'must be the name of a branch');

const Directory = z
  .string()
  .max(1000)
  .refine((path) => !/^\/|(^|\/)\.\.(\/|$)|\p{Cc}/u.test(path), 'must be a relative path within the repository')
  .overwrite((path) => path.replace(/(^|\/)\.?(?=\/|$)/g, '').replace(/^\//, '') || '.');

export const UpdateGit = z.strictObject({
  branch: Branch.optional(),
  /** The stack's folder within the repository. */
  directory: Directory.optional(),
  pullRequests: z.boolean().optional(),
  /** A plan runs the fork's code with the stack's plan identity. */
  allowForks: z.boolean().optional(),
  /** Approves the runs of a push in advance. */
  autoApprove: z.boolean().optional(),
});
export type UpdateGit = z.infer<typeof UpdateGit>;

/** A setting that is left out stays as it was, or takes its default if the repository is new to the stack. */
export const ConnectGit = UpdateGit.extend({
  repository: HostUrl.overwrite((url) => url.replace(/\.git$/, '')),
  /** Needed unless the repository is on github.com or gitlab.com. */
  host: GitHostName.optional(),
  /** By default, where that kind of host has its API. */
  apiUrl: HostUrl.optional(),
  token: z
    .string()
    .regex(/^[!-~]{1,4000}$/, 'must be printable ASCII without spaces')
    .optional(),
  /** A GitHub App that is installed on the repository, in place of a token. Its key is in PEM form. */
  app: z.strictObject({ id: z.int32().min(1), privateKey: z.string().max(16_000) }).optional(),
  /** What the host signs its deliveries with. Needed unless the stack already follows this repository. */
  secret: z
    .string()
    .regex(/^[!-~]{16,1000}$/, 'must be 16 or more printable ASCII characters without spaces')
    .optional(),
});
export type ConnectGit = z.infer<typeof ConnectGit>;

export const GitConnection = z.object({
  stack: z.string(),
  host: GitHostName,
  repository: z.string(),
  apiUrl: z.string(),
  /** The GitHub App that stackd acts as. Null if it has a token. */
  appId: z.number().int().nullable(),
  branch: z.string(),
  directory: z.string(),
  pullRequests: z.boolean(),
  allowForks: z.boolean(),
  autoApprove: z.boolean(),
  /** Where the host is to send its deliveries. */
  webhookUrl: z.string(),
  /** Failed calls to the host that will be retried. */
  problems: z.array(z.object({ message: z.string(), retryAt: Timestamp })),
  createdAt: Timestamp,
});
export type GitConnection = z.infer<typeof GitConnection>;

/**
 * `untouched`: no file of the stack changed. `invalid`: its configuration has errors. `fork`: forks are not allowed.
 * `conflict`: the pull request cannot be merged with the branch.
 */
export const GitOutcome = z.enum(['started', 'untouched', 'invalid', 'fork', 'conflict']);
export type GitOutcome = z.infer<typeof GitOutcome>;

export const GitCommit = z.object({
  id: z.string(),
  sha: z.string(),
  /** Null for a push to the branch. */
  pullRequest: z.number().int().nullable(),
  /** The branch's commit that a pull request's was merged with. */
  baseSha: z.string().nullable(),
  outcome: GitOutcome,
  runIds: z.array(z.string()),
  diagnostics: z.array(Diagnostic),
  createdAt: Timestamp,
});
export type GitCommit = z.infer<typeof GitCommit>;

export const RerunGit = z.strictObject({
  /** By default, the branch. */
  pullRequest: z.int32().min(1).optional(),
});
export type RerunGit = z.infer<typeof RerunGit>;

export const GitReceipt = z.object({
  /** The stacks that will check the repository because of this delivery. */
  stacks: z.array(z.string()),
});
export type GitReceipt = z.infer<typeof GitReceipt>;
