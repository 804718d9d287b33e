import type { Grant } from '#contracts';

export function describeGrant({ role, stacks, readSecrets }: Grant): string {
  return `${role} on ${stacks?.join(', ') ?? 'all stacks'}${readSecrets ? ', may read secrets' : ''}`;
}
