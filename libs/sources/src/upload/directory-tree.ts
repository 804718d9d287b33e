import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { SourceTree } from '#stacks';
import { isLfsPointer } from '../missing-files.js';
import { membersOf } from './members.js';
import { WorkingCopy } from './working-copy.js';

/**
 * A stack's folder on disk, as an upload would have it. Nothing is read until it is asked for. Listing a folder throws
 * a ProblemError if the folder, or a link in it, cannot be uploaded.
 */
export function directoryTree(directory: string): SourceTree {
  return treeOf(new WorkingCopy(directory));
}

export function treeOf(copy: WorkingCopy): SourceTree {
  return {
    list(source) {
      const folder = copy.locate(source);
      if (folder === undefined) return undefined;
      return copy
        .childrenOf(folder)
        .filter(({ stats }) => stats.isFile())
        .map(({ name }) => name)
        .sort();
    },
    read: (file) => readFileSync(path.join(copy.stackFolder, file)),
    // The working copy refuses broken links and empty submodules itself.
    missing: (source) =>
      [...membersOf(copy, copy.stackFolder, path.resolve(copy.stackFolder, source))]
        .filter(isLfsPointer)
        .map((member) => ({ path: member.path, cause: 'lfs-pointer' })),
  };
}
