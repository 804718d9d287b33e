import pLimit from 'p-limit';
import type { EngineName } from '#contracts';
import { messageOf } from '#errors';
import { AddressPolicy } from '#network';
import { fetchRemoteSource, readArchive, SourceSettings } from '#sources';
import {
  loadConfiguration,
  type LoadedConfiguration,
  type RemoteResolver,
  type RemoteSource,
  type SourceTree,
} from '#stacks';

const FETCHES_AT_ONCE = 4;

/** The machine is the user's own, so no address is closed, as for an engine's `init`. */
const EVERYWHERE = { allow: ['0.0.0.0/0', '::/0'], deny: [] };

export interface UnfetchedSource {
  source: RemoteSource;
  reason: string;
}

/** Loads a stack with the remote sources that this machine can fetch. The server may have access to more. */
export async function loadWithRemoteSources(
  tree: SourceTree,
  engine: EngineName,
  given: Partial<SourceSettings>,
): Promise<LoadedConfiguration & { unfetched: UnfetchedSource[] }> {
  const access = { ...SourceSettings.parse(given), engine, addresses: new AddressPolicy(EVERYWHERE) };
  const folders = new Map<string, ReturnType<RemoteResolver>>();
  const unfetched: UnfetchedSource[] = [];
  const keyOf = ({ address, version }: RemoteSource): string => JSON.stringify([address, version]);

  async function fetchOne(source: RemoteSource): Promise<void> {
    try {
      const { archive, subdirectory, ...about } = await fetchRemoteSource(source, access);
      const files = (await readArchive(archive)).tree('.');
      folders.set(keyOf(source), { package: { ...about, id: about.label, tree: files }, path: subdirectory });
    } catch (error) {
      folders.set(keyOf(source), undefined);
      unfetched.push({ source, reason: messageOf(error) });
    }
  }

  for (;;) {
    const loaded = loadConfiguration({ tree, engine, resolveRemote: (source) => folders.get(keyOf(source)) });
    const untried = loaded.unresolved.filter((source) => !folders.has(keyOf(source)));
    if (untried.length === 0) return { ...loaded, unfetched };
    await pLimit(FETCHES_AT_ONCE).map(untried, fetchOne);
  }
}
