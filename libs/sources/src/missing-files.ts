import { rmSync, symlinkSync } from 'node:fs';
import { posix } from 'node:path';
import type { MissingFile } from '#stacks';
import type { Member } from './archive/write.js';

type Cause = MissingFile['cause'];

const CAUSES: readonly Cause[] = ['lfs-pointer', 'broken-link', 'empty-submodule'];
const LFS_POINTER = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n(.*\r?\n)*oid sha256:[\da-f]{64}/;
/** By the specification of Git LFS. */
const MAX_POINTER_BYTES = 1024;

export function isLfsPointer(member: Member): boolean {
  if (member.kind !== 'file' || member.size > MAX_POINTER_BYTES) return false;
  return LFS_POINTER.test(new TextDecoder().decode(member.read?.()));
}

/**
 * Stands in for a file whose content cannot be had. The link leads through itself, so it resolves nowhere, and whatever
 * reads it fails with its name. Were the file left out, `fileset` or a zip of its folder would silently lack it.
 */
export function placeholder(path: string, cause: Cause): Extract<Member, { kind: 'link' }> {
  return { kind: 'link', path, target: `${posix.basename(path)}/${cause}` };
}

/** Undefined if the link is no placeholder. */
export function placeholderCause(path: string, target: string): Cause | undefined {
  return CAUSES.find((cause) => target === placeholder(path, cause).target);
}

export function replaceWithPlaceholder(file: string, cause: Cause): void {
  rmSync(file, { recursive: true });
  symlinkSync(placeholder(file, cause).target, file);
}
