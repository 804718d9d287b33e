import { readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { Member } from '../archive/write.js';
import type { WorkingCopy } from './working-copy.js';

/** Links become copies, except those that lead back to one of the `enclosing` folders, which are keyed by real path. */
export function* membersOf(
  copy: WorkingCopy,
  root: string,
  folder: string,
  enclosing: ReadonlyMap<string, string> = new Map(),
): Iterable<Member> {
  const realFolder = realpathSync(folder);
  const loopStart = enclosing.get(realFolder);
  if (loopStart !== undefined) {
    const target = path.relative(path.dirname(folder), loopStart) || '.';
    yield { kind: 'link', path: path.relative(root, folder), target };
    return;
  }

  if (!copy.ignoreRules.excludesFolder(folder)) yield { kind: 'folder', path: path.relative(root, folder) };
  for (const { name, stats } of copy.childrenOf(folder)) {
    const child = path.join(folder, name);
    if (stats.isDirectory()) {
      yield* membersOf(copy, root, child, new Map(enclosing).set(realFolder, folder));
    } else {
      const read = (): Buffer => readFileSync(child);
      yield { kind: 'file', path: path.relative(root, child), mode: stats.mode & 0o777, size: stats.size, read };
    }
  }
}
