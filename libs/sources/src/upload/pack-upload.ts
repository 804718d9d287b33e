import path from 'node:path';
import { type Member, writeArchive } from '../archive/write.js';
import { treeOf } from './directory-tree.js';
import { membersOf } from './members.js';
import { contains, WorkingCopy } from './working-copy.js';

export interface Upload {
  /** A .tar.gz. */
  readonly archive: Uint8Array;
  /** The stack's folder within it: `.` unless a local source lies above. */
  readonly directory: string;
}

/** Packs a stack's folder and the folders that its local sources reach. Throws a ProblemError if it cannot. */
export async function packUpload(directory: string, onRead?: (folderOrFile: string) => void): Promise<Upload> {
  const copy = new WorkingCopy(directory);
  const sources = await sourcesReached(copy);
  const root = sources.map((source) => copy.highestFolderOf(source)).reduce((a, b) => (contains(a, b) ? a : b));

  function* members(): Iterable<Member> {
    let packed: string | undefined;
    // With the final slash, the folders within a folder sort directly after it.
    for (const folder of sources.map((source) => path.join(copy.stackFolder, source, '/')).sort()) {
      if (packed !== undefined && folder.startsWith(packed)) continue;
      packed = folder;
      for (const member of membersOf(copy, root, path.resolve(folder))) {
        onRead?.(path.join(root, member.path));
        yield member;
      }
    }
  }
  return { archive: await writeArchive(members()), directory: path.relative(root, copy.stackFolder) || '.' };
}

/** The folders that loading the configuration lists, which are the ones that the server will need. */
async function sourcesReached(copy: WorkingCopy): Promise<string[]> {
  const { loadConfiguration } = await import('#stacks');
  const tree = treeOf(copy);
  const reached = new Set(['.']);
  const list = (source: string): readonly string[] | undefined => {
    const names = tree.list(source);
    if (names) reached.add(source);
    return names;
  };
  loadConfiguration({ tree: { ...tree, list, missing: () => [] } });
  return [...reached];
}
