import pLimit from 'p-limit';
import type { Diagnostic, EngineName } from '#contracts';
import type { Spool } from '#sources';
import type { Configuration } from '#stacks';
import type { FetchedSources } from './fetched-sources.js';
import { loadPacked } from './load-packed.js';

/** A syntax tree takes many times the memory of its text. */
const MAX_PARSED_BYTES = 32 * 2 ** 20;

/** For the whole process. A turn waits for no client and no remote host, so a slow one holds up nobody else. */
const inTurn = pLimit(2);

export interface Findings {
  deployments: string[];
  diagnostics: Diagnostic[];
}

/** Loads an upload, fetching the remote sources that it names and those that they name in turn. */
export async function readUpload(
  { archive, directory, engine }: { archive: Spool; directory: string; engine?: EngineName },
  sources: FetchedSources,
  check: (configuration: Configuration) => Diagnostic[],
): Promise<Findings> {
  const { frozen, failed } = sources;
  const packed = {
    upload: archive,
    directory,
    engine,
    frozen,
    failed,
    openArchive: (id: string) => sources.archive(id),
  };
  for (;;) {
    // Nothing large outlives the turn.
    const { unresolved, ...findings } = await inTurn(async () => {
      const { configuration, diagnostics, ...rest } = await loadPacked(packed, MAX_PARSED_BYTES);
      const deployments = [...configuration.deployments.deployments.keys()];
      return { unresolved: rest.unresolved, deployments, diagnostics: [...diagnostics, ...check(configuration)] };
    });
    if (unresolved.length === 0) return findings;
    await sources.fetch(unresolved);
  }
}
