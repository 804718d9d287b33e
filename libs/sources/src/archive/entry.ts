import { posix } from 'node:path';
import { ProblemError } from '#contracts';

/** A path is normalised and relative to the archive's root. A link's target is relative to the link's folder. */
export type Entry = Readonly<
  | { kind: 'file'; path: string; mode: number; size: number }
  | { kind: 'folder'; path: string }
  | { kind: 'link'; path: string; target: string }
>;

export type FileEntry = Extract<Entry, { kind: 'file' }>;

export function invalidArchive(reason: string): ProblemError {
  return new ProblemError('invalid_archive', `The archive cannot be used: ${reason}.`);
}

export function leavesRoot(normalisedPath: string): boolean {
  return normalisedPath === '..' || normalisedPath.startsWith('../') || normalisedPath.startsWith('/');
}

export function linkLeavesRoot(path: string, target: string): boolean {
  return posix.isAbsolute(target) || leavesRoot(posix.join(posix.dirname(path), target));
}

export function normalise(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}
