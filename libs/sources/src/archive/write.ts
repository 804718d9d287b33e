import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { HeaderData } from 'tar';
import type { Entry } from './entry.js';
import { Layout } from './layout.js';
import { ARCHIVE_LIMITS, tooLarge } from './limits.js';
import { PIECE_BYTES } from './packed.js';

const BLOCK = 512;

/** An entry to be packed. A file comes with a function that reads it. */
export type Member = Entry & { readonly read?: () => Uint8Array };

/** Packs a .tar.gz whose bytes depend only on the members' paths, modes and contents. */
export async function writeArchive(members: Iterable<Member>): Promise<Uint8Array> {
  const layout = new Layout();
  const admitted: Member[] = [];
  for (const member of members) admitted.push(...layout.admit(member));
  admitted.sort((a, b) => (a.path < b.path ? -1 : 1));

  return pipeline(tarBlocks(admitted), createGzip(), (packed) => collectWithinLimit(packed, layout));
}

async function collectWithinLimit(packed: AsyncIterable<Buffer>, layout: Layout): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let packedBytes = 0;
  for await (const chunk of packed) {
    packedBytes += chunk.length;
    if (packedBytes > ARCHIVE_LIMITS.packedBytes) throw tooLarge('packedBytes', layout.largestFile);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function* tarBlocks(members: readonly Member[]): AsyncIterable<Uint8Array> {
  const [{ Header }, { Pax }] = await Promise.all([import('tar/header'), import('tar/pax')]);
  for (const member of members) {
    const content = member.read?.() ?? new Uint8Array();
    const fields = { ...fieldsOf(member), size: content.length, mtime: new Date(0) };
    const header = Buffer.alloc(BLOCK);
    const needsPax = new Header(fields).encode(header);
    if (needsPax) yield new Pax({ path: fields.path, linkpath: fields.linkpath }).encode();
    const parts = [header, content, Buffer.alloc(-content.length & (BLOCK - 1))];
    // Each part costs a trip to the thread pool, but joining them copies the content.
    yield* content.length > PIECE_BYTES ? parts : [Buffer.concat(parts)];
  }
  yield Buffer.alloc(2 * BLOCK);
}

function fieldsOf(entry: Entry): Pick<HeaderData, 'type' | 'path' | 'mode' | 'linkpath'> {
  const { path } = entry;
  if (entry.kind === 'file') return { type: 'File', path, mode: entry.mode };
  if (entry.kind === 'link') return { type: 'SymbolicLink', path, mode: 0o777, linkpath: entry.target };
  return { type: 'Directory', path: `${path}/`, mode: 0o755 };
}
