import pLimit from 'p-limit';
import { ProblemError } from '#contracts';
import { TransientError } from '#network';
import { fetchRemoteSource, type SourceAccess, Spool } from '#sources';
import type { RemoteSource } from '#stacks';
import type { FailedSource, FrozenSource } from './frozen-sources.js';

const MAX_REMOTE_SOURCES = 500;
const FETCHES_AT_ONCE = 4;

/** The remote sources of one upload, until it is stored. */
export class FetchedSources implements AsyncDisposable {
  /** Until they are stored, the id of an archive is its digest. */
  readonly frozen: FrozenSource[] = [];
  readonly failed: FailedSource[] = [];
  readonly #archives = new Map<string, Spool>();

  constructor(private readonly settings: SourceAccess) {}

  archive(digest: string): Spool {
    const spool = this.#archives.get(digest);
    if (!spool) throw new Error('No such source was fetched.');
    return spool;
  }

  async fetch(sources: readonly RemoteSource[]): Promise<void> {
    if (this.frozen.length + this.failed.length + sources.length > MAX_REMOTE_SOURCES) {
      throw new ProblemError('too_large', `A configuration may use at most ${MAX_REMOTE_SOURCES} remote sources.`);
    }
    const limit = pLimit(FETCHES_AT_ONCE);
    // All must have ended before this is disposed of.
    const outcomes = await Promise.allSettled(sources.map((source) => limit(() => this.#freeze(source))));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const spool of this.#archives.values()) await spool[Symbol.asyncDispose]();
  }

  async #freeze(source: RemoteSource): Promise<void> {
    const fetched = await fetchRemoteSource(source, this.settings).catch((error: Error) => {
      if (error instanceof ProblemError && error.code === 'unavailable') throw error;
      if (error instanceof TransientError) {
        throw new ProblemError('source_unavailable', `Cannot fetch a source. ${error.message}`);
      }
      this.failed.push({ source, failure: error.message });
    });
    if (!fetched) return;
    const { archive, ...about } = fetched;
    const spool = await Spool.of(archive);
    // Folders of one package share an archive. Two packages never do, since its id tells them apart.
    const digest = `${spool.sha256} ${about.label}`;
    if (this.#archives.has(digest)) await spool[Symbol.asyncDispose]();
    else this.#archives.set(digest, spool);
    this.frozen.push({ ...about, source, archiveId: digest });
  }
}
