import {
  type Grant,
  grantIncludes,
  type Permission,
  permits,
  permitsWithin,
  permittedDeployments,
  ProblemError,
} from '#contracts';

/** The stacks and deployments of one grant. Undefined stands for all, which is also how a Prisma filter reads it. */
export interface Reach {
  stacks?: string[];
  deployments?: string[];
}

/** Whoever sent a request to the REST API, and what they may do. */
export class Caller {
  constructor(
    readonly actor: string,
    readonly grants: Grant[],
    readonly expiresAt: Date | null,
  ) {}

  /** For a list that spans stacks. Undefined if the permission holds everywhere. */
  reachOf(permission: Permission): Reach[] | undefined {
    if (this.may(permission)) return undefined;
    return this.grants
      .filter((grant) => grantIncludes(grant, permission))
      .map(({ stacks, deployments }) => ({ stacks: stacks ?? undefined, deployments: deployments ?? undefined }));
  }

  /** The stacks where the permission holds for at least one deployment. Undefined for all. */
  stacksWithin(permission: Permission): string[] | undefined {
    const reach = this.reachOf(permission);
    return reach?.every(({ stacks }) => stacks) ? reach.flatMap(({ stacks = [] }) => stacks) : undefined;
  }

  /** Undefined for the whole stack. */
  deploymentsWith(permission: Permission, stack: string): string[] | undefined {
    return permittedDeployments(this.grants, permission, stack);
  }

  /** Without a deployment it asks about the whole stack, and without a stack about all of them. */
  may(permission: Permission, stack?: string, deployment?: string): boolean {
    return permits(this.grants, permission, stack, deployment);
  }

  mayWithin(permission: Permission, stack: string): boolean {
    return permitsWithin(this.grants, permission, stack);
  }

  mayAnywhere(permission: Permission): boolean {
    return this.grants.some((grant) => grantIncludes(grant, permission));
  }

  /** A request is refused whole, since doing only a part of it would pass for success. */
  requireOnEach(permission: Permission, stack: string, deployments: readonly string[], what?: string): void {
    const refused = deployments.find((name) => !this.may(permission, stack, name));
    if (refused === undefined) return;
    const { message } = this.refusal(permission, `deployment "${refused}" of stack "${stack}"`, what);
    const allowed = deployments.filter((name) => this.may(permission, stack, name));
    const wayOut = allowed.length > 0 ? ` Choose with --deployment from: ${allowed.join(', ')}.` : '';
    throw new ProblemError('forbidden', message + wayOut);
  }

  refusal(permission: Permission, where: string, what = 'This'): ProblemError {
    const needed = permission === 'read-secrets' ? 'the permission to read secrets' : `the ${permission} role`;
    return new ProblemError('forbidden', `${what} takes ${needed} on ${where}, which ${this.actor} does not have.`);
  }
}
