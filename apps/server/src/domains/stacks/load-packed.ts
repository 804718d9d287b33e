import { type EngineName, ProblemError } from '#contracts';
import { type Archive, describeFile, type FileEntry, type FileSize, type Packed, readArchive } from '#sources';
import { loadConfiguration, type LoadedConfiguration, type SourceTree } from '#stacks';
import { type FailedSource, type FrozenSource, FrozenSources } from './frozen-sources.js';

const MIB = 2 ** 20;
const READ_AHEAD_BYTES = 16 * MIB;
/** What loading is likely to read. Any other file that it reads only costs another pass over its archive. */
export const CONFIGURATION_FILE =
  /\.(tf|tofu|hcl|(tf|tofu|tfcomponent|tfstack|tfdeploy)\.json|terraform-version|terraformignore)$/;

export interface PackedConfiguration {
  upload: Packed;
  directory: string;
  engine?: EngineName;
  frozen: readonly FrozenSource[];
  failed?: readonly FailedSource[];
  openArchive: (archiveId: string) => Promise<Packed> | Packed;
}

export interface Loaded extends LoadedConfiguration {
  /** Of the files that were parsed. */
  bytes: number;
}

/** Loads a configuration from its archives, and unpacks little besides the files that this reads. */
export async function loadPacked(packed: PackedConfiguration, maxBytes = Infinity): Promise<Loaded> {
  const archives: Archive[] = [];
  const read = new Set<FileSize>();
  let readAhead = 0;

  function isWorthKeeping({ path, size }: FileEntry): boolean {
    if (!CONFIGURATION_FILE.test(path) || readAhead + size > READ_AHEAD_BYTES) return false;
    readAhead += size;
    return true;
  }

  async function treeOf(content: Packed, directory: string): Promise<SourceTree> {
    const archive = await readArchive(content, isWorthKeeping);
    archives.push(archive);
    return archive.tree(directory, (file) => read.add(file));
  }

  const tree = await treeOf(packed.upload, packed.directory);
  if (!tree.list('.')) {
    throw new ProblemError(
      'invalid_archive',
      `The archive has no folder "${packed.directory}". Set "directory" to the stack's folder.`,
    );
  }
  const sources = new FrozenSources(async (archiveId) => treeOf(await packed.openArchive(archiveId), '.'));
  for (const source of packed.frozen) await sources.add(source);
  for (const source of packed.failed ?? []) sources.fail(source);

  for (;;) {
    const loaded = loadConfiguration({ tree, resolveRemote: sources.resolve, engine: packed.engine });
    const bytes = [...read].reduce((sum, { size }) => sum + size, 0);
    if (bytes > maxBytes) throw tooMuchToParse([...read], maxBytes);
    if (archives.every(({ pending }) => pending.size === 0)) {
      for (const archive of archives) archive.close();
      return { ...loaded, bytes };
    }
    for (const archive of archives) await archive.readPending();
  }
}

function tooMuchToParse(files: FileSize[], maxBytes: number): ProblemError {
  const largest = files.reduce((a, b) => (b.size > a.size ? b : a));
  return new ProblemError(
    'too_large',
    `The stack and module files that a configuration uses may hold ${maxBytes / MIB} MiB together. ` +
      `The largest is ${describeFile(largest)}.`,
  );
}
