import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { invalidArchive } from '../archive/entry.js';
import { ARCHIVE_LIMITS, SizeBudget } from '../archive/limits.js';
import { readEntries } from '../archive/read.js';
import { Spool } from '../archive/spool.js';
import type { Member } from '../archive/write.js';
import { zipEntries } from '../archive/zip.js';
import { displayUrl, type HttpClient } from './http-client.js';

/** The kind of archive that a URL names by its `archive` parameter or its ending, if any. */
export function archiveFormatOf(url: URL): string | undefined {
  return url.searchParams.get('archive') ?? /\.(zip|tar(?:\.\w+)?|tgz|tbz2|txz)$/.exec(url.pathname)?.[1];
}

/** Returns a function that unpacks it, to be called once. Without a `format`, its first bytes tell. */
export async function downloadArchive(http: HttpClient, url: URL, format?: string): Promise<() => Promise<Member[]>> {
  if (format && !['zip', 'tar.gz', 'tgz'].includes(format)) {
    throw new Error(`Archives of the kind ${JSON.stringify(format)} are not supported. Use .zip or .tar.gz.`);
  }
  const spool = await http.get(withoutDirectives(url), (reply) => Spool.of(reply.chunks(ARCHIVE_LIMITS.packedBytes)));
  return async () => {
    await using download = spool;
    await checkChecksum(download, url);
    if (format ? format === 'zip' : await startsAsZip(download))
      return zipMembers(await readWhole(download, download.size));
    return (await readEntries(download)).map(({ entry, content }) => ({ ...entry, read: () => content }));
  };
}

/** These parameters are for the downloader. The rest of the query may be signed, so it stays exactly as it is. */
export function withoutDirectives(url: URL): URL {
  const parameters = url.search.slice(1).split('&');
  const search = parameters.filter((parameter) => !/^(archive|checksum)=/.test(parameter)).join('&');
  return Object.assign(new URL(url), { search });
}

async function startsAsZip(download: Spool): Promise<boolean> {
  for await (const piece of download) return Buffer.from(piece.subarray(0, 2)).toString() === 'PK';
  return false;
}

async function checkChecksum(download: Spool, url: URL): Promise<void> {
  const checksum = url.searchParams.get('checksum');
  if (checksum === null) return;
  const [, algorithm, expected] = /^(md5|sha1|sha256|sha512):([\da-f]+)$/.exec(checksum.toLowerCase()) ?? [];
  if (!algorithm) throw new Error('The checksum must have the form "sha256:HEX", or that of md5, sha1 or sha512.');
  const hash = createHash(algorithm);
  for await (const piece of download) hash.update(piece);
  const actual = hash.digest('hex');
  if (actual !== expected) throw new Error(`${displayUrl(url)} has another checksum: ${algorithm}:${actual}.`);
}

async function zipMembers(bytes: Buffer): Promise<Member[]> {
  // A first pass that unpacks nothing, so that an archive past the limits costs no memory.
  const budget = new SizeBudget();
  for await (const { size, path } of zipEntries(bytes)) budget.spend(size, path);

  const members: Member[] = [];
  for await (const entry of zipEntries(bytes)) {
    const { kind, path, mode, size } = entry;
    if (kind === 'folder') members.push({ kind, path });
    else if (kind === 'link') members.push({ kind, path, target: await text(await entry.open()) });
    else {
      const content = await readWhole(await entry.open(), size).catch((error: Error) => {
        throw invalidArchive(`${JSON.stringify(path)} is damaged (${error.message})`);
      });
      members.push({ kind, path, mode, size, read: () => content });
    }
  }
  return members;
}

/** Collecting the pieces and then joining them would take twice the memory. */
async function readWhole(pieces: AsyncIterable<Uint8Array>, size: number): Promise<Buffer> {
  const whole = Buffer.alloc(size);
  let filled = 0;
  for await (const piece of pieces) {
    whole.set(piece, filled);
    filled += piece.length;
  }
  return whole;
}
