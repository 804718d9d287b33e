import { constants } from 'node:fs';
import type { Readable } from 'node:stream';
import { invalidArchive } from './entry.js';

export interface ZipEntry {
  readonly kind: 'file' | 'folder' | 'link';
  /** Relative, and without `..`. */
  readonly path: string;
  readonly mode: number;
  /** The content fails to read if it has another size. */
  readonly size: number;
  /** A link's content is its target. */
  open(): Promise<Readable>;
}

/** The entries of a zip file on disk or in memory. One on disk is closed when the iteration ends. */
export async function* zipEntries(source: string | Buffer): AsyncIterable<ZipEntry> {
  const { default: yauzl } = await import('yauzl');
  const options = { autoClose: false, decodeStrings: false };
  const opening =
    typeof source === 'string' ? yauzl.openPromise(source, options) : yauzl.fromBufferPromise(source, options);
  const zip = await opening.catch((error: Error) => {
    throw invalidArchive(`it is damaged or no zip file (${error.message})`);
  });
  try {
    for await (const entry of zip.eachEntry()) {
      // Names are UTF-8, as the engines take them: many zip programs do not set the flag that says so.
      const path = entry.fileNameRaw.toString();
      if (yauzl.validateFileName(path)) throw invalidArchive(`${JSON.stringify(path)} may lie outside it`);
      const mode = entry.externalFileAttributes >>> 16;
      const kind = path.endsWith('/') ? 'folder' : (mode & constants.S_IFMT) === constants.S_IFLNK ? 'link' : 'file';
      yield {
        kind,
        path,
        mode: mode & 0o777 || 0o644,
        size: entry.uncompressedSize,
        open: () => zip.openReadStreamPromise(entry),
      };
    }
  } finally {
    zip.close();
  }
}
