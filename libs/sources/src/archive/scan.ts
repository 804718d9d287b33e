import { posix } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { type Entry, invalidArchive } from './entry.js';
import { Layout } from './layout.js';
import { ARCHIVE_LIMITS, tooLarge } from './limits.js';
import { type Packed, piecesOf } from './packed.js';

/** Headers and padding are no files, but they too take time to unpack. */
const MAX_TAR_BYTES = ARCHIVE_LIMITS.unpackedBytes + ARCHIVE_LIMITS.files * 2048;
/** The tar program pads an archive to whole records, usually of 10 KiB. */
const MAX_TRAILING_BYTES = 1024 * 1024;

let parserModule: Promise<typeof import('tar/parse')> | undefined;

/** Takes a file's content piece by piece. */
export type Sink = (chunk: Buffer) => void;

/** Checks and visits each entry of a .tar.gz, a folder before its contents. It keeps no content itself. */
export async function scanArchive(packed: Packed, visit: (entry: Entry) => Sink | undefined): Promise<void> {
  // Whoever receives an archive in pieces has counted them.
  if (packed instanceof Uint8Array && packed.length > ARCHIVE_LIMITS.packedBytes) throw tooLarge('packedBytes');
  const { Parser } = await (parserModule ??= import('tar/parse'));
  const layout = new Layout();

  // The parser is synchronous, so what its listeners throw comes out of write() and end().
  // Its own decompression has no bound on memory, and the ratio of 0 turns that off.
  const parser = new Parser({ strict: true, zstd: false, maxDecompressionRatio: 0 });
  parser.on('error', (error: Error) => {
    throw invalidArchive(`it is damaged or no .tar.gz file (${error.message})`);
  });
  parser.on('ignoredEntry', (header: ReadEntry) => {
    throw unsupported(header);
  });
  parser.on('entry', (header: ReadEntry) => {
    const sink = layout.admit(entryOf(header)).map(visit).at(-1);
    if (sink) header.on('data', sink);
    else header.resume();
  });

  let [tarBytes, trailingBytes, ended] = [0, 0, false];
  parser.on('eof', () => (ended = true));
  for await (const chunk of gunzip(packed)) {
    tarBytes += chunk.length;
    if (tarBytes > MAX_TAR_BYTES) throw tooLarge('unpackedBytes');
    if (!ended) parser.write(chunk);
    else if ((trailingBytes += chunk.length) > MAX_TRAILING_BYTES) throw invalidArchive('it goes on after its end');
  }
  parser.end();
}

async function* gunzip(packed: Packed): AsyncIterable<Buffer> {
  try {
    // A failure of either stage comes out of the iteration.
    yield* pipeline(piecesOf(packed), createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    throw invalidArchive(`it is damaged or no .tar.gz file (${(error as Error).message})`);
  }
}

function entryOf(header: ReadEntry): Entry {
  const { path, linkpath = '' } = header;
  switch (header.type) {
    case 'File':
    case 'OldFile':
      return { kind: 'file', path, mode: (header.mode ?? 0o644) & 0o777, size: header.size };
    case 'Directory':
      return { kind: 'folder', path };
    case 'SymbolicLink':
      return { kind: 'link', path, target: linkpath };
    case 'Link': {
      // A hard link names its target from the archive's root.
      const root = posix.relative(posix.join('/', posix.dirname(path)), '/');
      return { kind: 'link', path, target: posix.isAbsolute(linkpath) ? linkpath : posix.join(root, linkpath) };
    }
    default:
      throw unsupported(header);
  }
}

function unsupported({ path, type }: ReadEntry): Error {
  return invalidArchive(`${JSON.stringify(path)} is a ${type} entry, and only files, folders and links are allowed`);
}
