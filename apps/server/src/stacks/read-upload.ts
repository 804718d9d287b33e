import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import { ProblemError, type Diagnostic } from '#contracts';
import { fetchRemoteSource, readArchive, type SourceSettings } from '#sources';
import { loadConfiguration, type Configuration, type RemoteSource } from '#stacks';
import { newId } from '../database/new-id.js';
import { FrozenSources, type FrozenSource } from './frozen-sources.js';

const MAX_REMOTE_SOURCES = 500;
const FETCHES_AT_ONCE = 4;

export interface ReadUpload {
  configuration: Configuration;
  diagnostics: Diagnostic[];
  frozen: FrozenSource[];
  /** Several sources share one if they are folders of the same package. */
  archives: { id: string; bytes: Uint8Array }[];
}

/** Loads an upload, fetching the remote sources that it names and those that they name in turn. */
export async function readUpload(bytes: Uint8Array, directory: string, settings: SourceSettings): Promise<ReadUpload> {
  const tree = (await readArchive(bytes)).tree(directory);
  if (!tree.list('.')) {
    throw new ProblemError(
      'invalid_archive',
      `The archive has no folder "${directory}". Set "directory" to the stack's folder.`,
    );
  }
  const sources = new FrozenSources();
  const frozen: FrozenSource[] = [];
  const archives = new Map<string, { id: string; bytes: Uint8Array }>();

  async function freeze(source: RemoteSource): Promise<void> {
    try {
      const { archive, ...about } = await fetchRemoteSource(source, settings);
      const digest = createHash('sha256').update(about.label).update(archive).digest('hex');
      const stored = archives.get(digest) ?? { id: newId('archive'), bytes: archive };
      archives.set(digest, stored);
      const fetched = { ...about, source, archiveId: stored.id };
      await sources.add(fetched, archive);
      frozen.push(fetched);
    } catch (error) {
      sources.fail(source, (error as Error).message);
    }
  }

  for (;;) {
    const { configuration, diagnostics, unresolved } = loadConfiguration({ tree, resolveRemote: sources.resolve });
    if (unresolved.length === 0) return { configuration, diagnostics, frozen, archives: [...archives.values()] };
    if (sources.size + unresolved.length > MAX_REMOTE_SOURCES) {
      throw new ProblemError('too_large', `A configuration may use at most ${MAX_REMOTE_SOURCES} remote sources.`);
    }
    await pLimit(FETCHES_AT_ONCE).map(unresolved, freeze);
  }
}
