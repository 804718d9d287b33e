import { type Grant, grantIncludes, type Permission, ProblemError } from '#contracts';

/** Whoever sent a request to the REST API, and what they may do. */
export class Caller {
  constructor(
    readonly actor: string,
    readonly grants: Grant[],
    readonly expiresAt: Date | null,
  ) {}

  /** Undefined stands for all stacks, which is also how a Prisma filter reads it. */
  stacksWith(permission: Permission): string[] | undefined {
    const granting = this.grants.filter((grant) => grantIncludes(grant, permission));
    return granting.some(({ stacks }) => stacks === null) ? undefined : granting.flatMap(({ stacks }) => stacks ?? []);
  }

  /** Without a stack, it asks about all of them. */
  may(permission: Permission, stack?: string): boolean {
    const stacks = this.stacksWith(permission);
    return stacks === undefined || (stack !== undefined && stacks.includes(stack));
  }

  mayAnywhere(permission: Permission): boolean {
    return this.grants.some((grant) => grantIncludes(grant, permission));
  }

  refusal(permission: Permission, where: string, what = 'This'): ProblemError {
    const needed = permission === 'read-secrets' ? 'the permission to read secrets' : `the ${permission} role`;
    return new ProblemError('forbidden', `${what} takes ${needed} on ${where}, which ${this.actor} does not have.`);
  }
}
