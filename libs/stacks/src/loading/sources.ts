import { posix } from 'node:path';
import type { Block, Span } from '#hcl';
import { filenameIn, type Report } from '../diagnostics.js';
import type { Folder, RemoteResolver, RemoteSource } from '../source-tree.js';
import { requiredArgument } from './body.js';
import { Constants } from './constants.js';
import type { Files } from './files.js';

export interface LocatedSource {
  /** As written. */
  readonly address: string;
  readonly span: Span;
  readonly remote: boolean;
  /** Absent if the source is not fetched, or does not exist. */
  readonly folder?: Folder;
}

const LOCAL_PATH = /^\.\.?($|[/\\])/;
/** Too short for a registry address, and with nothing of a URL. */
const BARE_PATH = /^[\w-]+(\/[\w-]+)?\/?$/;

/** Finds the folder that a block's `source` and `version` name. */
export class Sources {
  /** Each once, by a key of its address and version. */
  readonly unresolved = new Map<string, RemoteSource>();

  constructor(
    private readonly files: Files,
    private readonly report: Report,
    private readonly resolveRemote?: RemoteResolver,
  ) {}

  /** `read` gives an argument of the block, and reports one that is no constant. */
  locate(
    block: Block,
    from: Folder,
    read = (name: string): string | undefined => new Constants(this.report).string(block, name),
  ): LocatedSource | undefined {
    const address = read('source');
    if (address === undefined) return undefined;
    const version = read('version');
    const span = requiredArgument(block, 'source');

    const remote = !LOCAL_PATH.test(address);
    if (!remote && version !== undefined) {
      const detail = 'Only a registry source has versions. Remove "version" from this block.';
      this.report.error(requiredArgument(block, 'version'), 'Version given for a local source', detail);
    }
    const folder = remote
      ? this.#remoteFolder(version === undefined ? { address } : { address, version }, span)
      : this.#localFolder(address, from, span);
    if (!folder || this.files.exists(folder)) return { address, span, remote, folder };

    const detail = `There is no folder ${filenameIn(folder, '.')}. Check the path, and that .terraformignore does not leave it out.`;
    this.report.error(span, 'Source not found', detail);
    return { address, span, remote };
  }

  #localFolder(address: string, from: Folder, span: Span): Folder | undefined {
    const path = posix.join(from.path, address.replaceAll('\\', '/'), '.').replace(/\/$/, '');
    if (!from.package || path.split('/')[0] !== '..') return { ...from, path };
    const detail = `"${address}" leads out of ${from.package.label}. A relative source must stay inside its package.`;
    this.report.error(span, 'Source outside its package', detail);
    return undefined;
  }

  #remoteFolder(source: RemoteSource, span: Span): Folder | undefined {
    if (source.address === '' || BARE_PATH.test(source.address)) {
      const detail = `"${source.address}" is neither a registry address nor a URL. For a local folder, write "./${source.address}".`;
      this.report.error(span, 'Invalid source address', detail);
      return undefined;
    }
    const resolved = this.resolveRemote?.(source);
    if (!resolved) this.unresolved.set(JSON.stringify(source), source);
    else if ('failure' in resolved) this.report.error(span, 'Cannot fetch source', resolved.failure);
    else return resolved;
    return undefined;
  }
}
