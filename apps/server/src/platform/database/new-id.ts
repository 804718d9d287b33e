import { randomBytes } from 'node:crypto';
import { now } from './clock.js';

let last = 0n;

/** Such as `run-01a3f09c51e27be40d9a66c1`: milliseconds, then 48 random bits. Each sorts after this process's last. */
export function newId(prefix: string): string {
  const fresh = (BigInt(now().getTime()) << 48n) | BigInt(randomBytes(6).readUIntBE(0, 6));
  last = fresh > last ? fresh : last + 1n;
  return `${prefix}-${last.toString(16).padStart(24, '0')}`;
}

/** Compares ids of any two kinds. */
export function isEarlier(id: string, other: string): boolean {
  return id.slice(id.lastIndexOf('-')) < other.slice(other.lastIndexOf('-'));
}
