import { constants } from 'node:fs';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { Entry as RawEntry, ZipFile } from 'yauzl';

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
  const options = { lazyEntries: true, autoClose: false, decodeStrings: false };
  const zip = await new Promise<ZipFile>((resolve, reject) => {
    const opened = (error: Error | null, file: ZipFile): void => (error ? reject(error) : resolve(file));
    if (typeof source === 'string') yauzl.open(source, options, opened);
    else yauzl.fromBuffer(source, options, opened);
  });
  const openStream = promisify<RawEntry, Readable>(zip.openReadStream.bind(zip));
  try {
    for await (const entry of zip.eachEntry()) {
      // Names are UTF-8, as the engines take them: many zip programs do not set the flag that says so.
      const path = entry.fileNameRaw.toString();
      const problem = yauzl.validateFileName(path);
      if (problem) throw new Error(`The zip file has an entry that lies outside it (${problem}).`);
      const mode = entry.externalFileAttributes >>> 16;
      const kind = path.endsWith('/') ? 'folder' : (mode & constants.S_IFMT) === constants.S_IFLNK ? 'link' : 'file';
      yield { kind, path, mode: mode & 0o777 || 0o644, size: entry.uncompressedSize, open: () => openStream(entry) };
    }
  } finally {
    zip.close();
  }
}
