import { randomBytes } from 'node:crypto';
import { ProblemError } from '#contracts';
import { fromNow, isUniqueViolation, now } from '../../platform/index.js';

const DAY_MS = 24 * 3600_000;

interface StoredToken {
  name: string;
  createdAt: Date;
  expiresAt: Date | null;
}

/** The prefix lets secret scanners know it. */
export function newToken(): string {
  return `stackd_${randomBytes(32).toString('base64url')}`;
}

export function daysFromNow(days: number | undefined): Date | null {
  return days === undefined ? null : fromNow(days * DAY_MS);
}

export function refuseIfExpired({ name, expiresAt }: StoredToken): void {
  if (expiresAt === null || expiresAt > now()) return;
  throw new ProblemError('unauthenticated', `The token "${name}" expired at ${expiresAt.toISOString()}.`);
}

export function explainTakenName(name: string): (error: unknown) => never {
  return (error) => {
    if (!isUniqueViolation(error)) throw error;
    throw new ProblemError(
      'already_exists',
      `There is already a token named "${name}". Revoke it, or choose another name.`,
    );
  };
}

export function unknownToken(name: string): ProblemError {
  return new ProblemError('not_found', `There is no token named "${name}".`);
}

export function timesOf({ createdAt, expiresAt }: StoredToken): { createdAt: string; expiresAt: string | null } {
  return { createdAt: createdAt.toISOString(), expiresAt: expiresAt?.toISOString() ?? null };
}
