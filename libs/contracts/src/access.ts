import { z } from 'zod';
import { Name, Timestamp } from './common.js';

/** Each role includes those before it. */
export const Role = z.enum(['read', 'plan', 'approve', 'admin']);
export type Role = z.infer<typeof Role>;

export const DEPLOYMENT_NAME = /^[^:*\p{Cc}]{1,200}$/u;

const GrantResponse = z.strictObject({
  role: Role,
  /** Null for all stacks. */
  stacks: z.array(Name).min(1).max(500).nullable(),
  /** Null for the whole of those stacks. */
  deployments: z
    .array(z.string().regex(DEPLOYMENT_NAME, "must be a deployment's full name"))
    .min(1)
    .max(500)
    .nullable(),
  /** Raw state and sensitive outputs, which no role includes. */
  readSecrets: z.boolean(),
});

/** As a request or the sign-in file gives it, with defaults. */
export const Grant = GrantResponse.extend({
  stacks: GrantResponse.shape.stacks.default(null),
  deployments: GrantResponse.shape.deployments.default(null),
  readSecrets: GrantResponse.shape.readSecrets.default(false),
});
export type Grant = z.infer<typeof Grant>;

export type Permission = Role | 'read-secrets';

/** On the grant's own stacks and deployments. */
export function grantIncludes({ role, readSecrets }: Grant, permission: Permission): boolean {
  return permission === 'read-secrets' ? readSecrets : Role.options.indexOf(role) >= Role.options.indexOf(permission);
}

/** Without a deployment it asks about the whole stack, and without a stack about all of them. */
export function permits(
  grants: readonly Grant[],
  permission: Permission,
  stack?: string,
  deployment?: string,
): boolean {
  return grants.some(
    (grant) => grantIncludes(grant, permission) && covers(grant.stacks, stack) && covers(grant.deployments, deployment),
  );
}

/** Undefined stands for the whole stack, which is also how a Prisma filter reads it. */
export function permittedDeployments(
  grants: readonly Grant[],
  permission: Permission,
  stack: string,
): string[] | undefined {
  if (permits(grants, permission, stack)) return undefined;
  const granting = grants.filter((grant) => grantIncludes(grant, permission) && covers(grant.stacks, stack));
  return [...new Set(granting.flatMap(({ deployments }) => deployments ?? []))];
}

/** On the whole stack, or on at least one of its deployments. */
export function permitsWithin(grants: readonly Grant[], permission: Permission, stack: string): boolean {
  return permittedDeployments(grants, permission, stack)?.length !== 0;
}

function covers(names: readonly string[] | null, name: string | undefined): boolean {
  return names === null || (name !== undefined && names.includes(name));
}

export function describeGrant({ role, stacks, deployments, readSecrets }: Grant): string {
  const within = deployments ? `${deployments.join(', ')} of ` : '';
  return `${role} on ${within}${stacks?.join(', ') ?? 'all stacks'}${readSecrets ? ', may read secrets' : ''}`;
}

export const Me = z.object({
  /** `token:NAME`, or `ISSUER:SUBJECT` for a JWT. Runs and the audit log identify the caller by it. */
  actor: z.string(),
  grants: z.array(GrantResponse),
  expiresAt: Timestamp.nullable(),
});
export type Me = z.infer<typeof Me>;

const Days = z.number().int().min(1).max(3650);
const StoredToken = z.object({ name: z.string(), createdAt: Timestamp, expiresAt: Timestamp.nullable() });
/** The token itself, returned only at creation. */
const Secret = { token: z.string() };

export const CreateApiToken = Grant.extend({ name: Name, expiresInDays: Days.default(90) });
export type CreateApiToken = z.input<typeof CreateApiToken>;

export const ApiToken = StoredToken.extend(GrantResponse.shape);
export type ApiToken = z.infer<typeof ApiToken>;

export const NewApiToken = ApiToken.extend(Secret);
export type NewApiToken = z.infer<typeof NewApiToken>;

/** `speculative` stands for the jobs of speculative configurations, and `plan` for all other plans and evaluations. */
export const WorkerOperation = z.enum(['plan', 'apply', 'speculative']);
export type WorkerOperation = z.infer<typeof WorkerOperation>;

export const CreateWorkerToken = z.strictObject({
  name: Name,
  pool: Name,
  /** `plan` includes speculative jobs, on a worker with a sandbox. */
  operations: z
    .array(WorkerOperation)
    .min(1)
    .max(2)
    .refine(
      (all) => !all.includes('speculative') || all.length === 1,
      'must have "speculative" alone, since the code of such a job may read the token',
    ),
  /** Never by default. */
  expiresInDays: Days.optional(),
});
export type CreateWorkerToken = z.infer<typeof CreateWorkerToken>;

export const WorkerToken = StoredToken.extend({ pool: z.string(), operations: z.array(WorkerOperation) });
export type WorkerToken = z.infer<typeof WorkerToken>;

export const NewWorkerToken = WorkerToken.extend(Secret);
export type NewWorkerToken = z.infer<typeof NewWorkerToken>;

export const EVERY_STACK = '*';

/** A stack, or `STACK/DEPLOYMENT`, that may read a variable set or published outputs. It need not exist yet. */
export const Reader = z.string().refine((reader) => {
  const { stack, deployment } = parseReader(reader);
  if (deployment !== undefined && !DEPLOYMENT_NAME.test(deployment)) return false;
  return reader === EVERY_STACK || Name.safeParse(stack).success;
}, 'must be a stack\'s name, STACK/DEPLOYMENT, or "*" for all');

export function parseReader(reader: string): { stack: string; deployment?: string } {
  const [stack = '', ...rest] = reader.split('/');
  return { stack, deployment: rest.length > 0 ? rest.join('/') : undefined };
}

export const SignInMethods = z.object({
  /** For people: the authorization code flow with PKCE, or a device code. The ID token is then the bearer token. */
  login: z.object({ issuer: z.string(), clientId: z.string(), scopes: z.array(z.string()) }).nullable(),
});
export type SignInMethods = z.infer<typeof SignInMethods>;

/** Whether traffic to this URL is safe from interception: it uses TLS or loopback. */
export function isPrivateChannel(url: string): boolean {
  return (
    URL.canParse(url) && /^(https:\/\/.*|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)$/.test(new URL(url).origin)
  );
}

/** People copy a token from a header, with its scheme. */
export function bareToken(pasted: string): string {
  return pasted.trim().replace(/^(authorization:\s*)?bearer\s+/i, '');
}
