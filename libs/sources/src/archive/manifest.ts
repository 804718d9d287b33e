import { createHash } from 'node:crypto';
import type { Packed } from './packed.js';
import { scanArchive } from './scan.js';

/** What it takes to tell whether an archive's files have changed. */
export interface Manifest {
  readonly files: readonly {
    readonly path: string;
    /** Of its content, and of whether it is executable. */
    readonly digest: string;
    /** As a template, it might read another file or call an impure function. */
    readonly callsOut: boolean;
  }[];
  readonly hasLinks: boolean;
}

const INTERPOLATION = /[$%]\{/;
const CALL = /\b(bcrypt|file\w{0,12}|pathexpand|(plan)?timestamp|template(file|string)|uuid)\s{0,20}\(/;
/** More than either pattern can match, so that none is missed between two chunks. */
const OVERLAP = 64;

export async function readManifest(packed: Packed): Promise<Manifest> {
  const files: Manifest['files'][number][] = [];
  let hasLinks = false;
  await scanArchive(packed, (entry) => {
    hasLinks ||= entry.kind === 'link';
    if (entry.kind !== 'file') return undefined;

    const hash = createHash('sha256').update(entry.mode & 0o100 ? 'x' : '-');
    let [left, text, interpolates, calls, isBinary] = [entry.size, '', false, false, false];
    const take = (chunk: Buffer): void => {
      hash.update(chunk);
      isBinary ||= chunk.includes(0);
      if (!isBinary) {
        text = text.slice(-OVERLAP) + chunk.toString('latin1');
        interpolates ||= INTERPOLATION.test(text);
        calls ||= CALL.test(text);
      }
      left -= chunk.length;
      if (left === 0) files.push({ path: entry.path, digest: hash.digest('base64'), callsOut: interpolates && calls });
    };
    if (left > 0) return take;
    take(Buffer.alloc(0));
    return undefined;
  });
  return { files, hasLinks };
}
