import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { chmod, mkdir, readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { zipEntries } from '#sources';

/** For a provider's zip file, and for its files together. The largest providers come to about 1 GiB. */
export const MAX_PACKAGE_BYTES = 4 * 2 ** 30;
const MAX_PACKAGE_FILES = 10_000;
const CHUNK_BYTES = 4 * 2 ** 20;

/** A provider's package on disk. */
export interface PackageLocation {
  readonly path: string;
  readonly packed: boolean;
}

export interface PackageHashes {
  readonly h1: string;
  /** Only a packed package has one. */
  readonly zh?: string;
}

interface PackageFile {
  readonly name: string;
  readonly executable: boolean;
  readonly content: AsyncIterable<Buffer>;
}

/** Hashes a package as the engines do. With `copyTo` it also unpacks it, read-only, from the very bytes that it hashes. */
export async function hashPackage(location: PackageLocation, copyTo?: string): Promise<PackageHashes> {
  const files: { name: string; digest: string }[] = [];
  for await (const file of location.packed ? packedFiles(location.path) : unpackedFiles(location.path)) {
    const digest = copyTo === undefined ? await digestOf(file.content) : await copy(file, copyTo);
    files.push({ name: file.name, digest });
  }
  const listing = files
    .sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
    .map(({ name, digest }) => `${digest}  ${name}\n`);
  const h1 = `h1:${createHash('sha256').update(listing.join('')).digest('base64')}`;
  return location.packed ? { h1, zh: `zh:${await digestOf(read(location.path))}` } : { h1 };
}

/** Changes whenever a file of the package does, and costs no reading. No program can set a change time back. */
export async function stampOf(location: PackageLocation): Promise<string> {
  const names = location.packed ? [''] : await fileNamesIn(location.path);
  const stamps = names.map(async (name) => {
    const { ino, size, mtimeNs, ctimeNs } = await stat(path.join(location.path, name), { bigint: true });
    return [name, ino, size, mtimeNs, ctimeNs].join(':');
  });
  return (await Promise.all(stamps)).join('/');
}

async function fileNamesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => path.relative(folder, path.join(parentPath, name)))
    .sort();
}

async function* unpackedFiles(folder: string): AsyncIterable<PackageFile> {
  for (const name of await fileNamesIn(folder)) {
    const file = path.join(folder, name);
    yield { name, executable: isExecutable(name, (await stat(file)).mode), content: read(file) };
  }
}

async function* packedFiles(zipFile: string): AsyncIterable<PackageFile> {
  let [files, bytes] = [0, 0];
  for await (const entry of zipEntries(zipFile)) {
    if (++files > MAX_PACKAGE_FILES || (bytes += entry.size) > MAX_PACKAGE_BYTES) {
      throw new Error(`The package exceeds ${MAX_PACKAGE_BYTES / 2 ** 30} GiB or ${MAX_PACKAGE_FILES} files unpacked.`);
    }
    if (entry.kind === 'folder') continue;
    // A line break in a name would let two different packages share one listing, and so one hash.
    if (entry.kind === 'link' || entry.path.includes('\n')) {
      throw new Error(`The package holds ${JSON.stringify(entry.path)}, which is no plain file.`);
    }
    const name = path.normalize(entry.path);
    yield { name, executable: isExecutable(name, entry.mode), content: await entry.open() };
  }
}

/** A zip file that was made on Windows has no modes. */
function isExecutable(name: string, mode: number): boolean {
  return (mode & 0o111) !== 0 || name.startsWith('terraform-provider-');
}

async function* read(file: string): AsyncIterable<Buffer> {
  yield* createReadStream(file, { highWaterMark: CHUNK_BYTES });
}

async function digestOf(content: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

async function copy({ name, executable, content }: PackageFile, folder: string): Promise<string> {
  const hash = createHash('sha256');
  async function* hashed(): AsyncIterable<Buffer> {
    for await (const chunk of content) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const target = path.join(folder, name);
  await mkdir(path.dirname(target), { recursive: true });
  // Flushed, since nothing reads the file again to notice what a power cut did to it.
  await pipeline(hashed, createWriteStream(target, { flags: 'wx', flush: true, highWaterMark: 4 * CHUNK_BYTES }));
  await chmod(target, executable ? 0o555 : 0o444);
  return hash.digest('hex');
}
