import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';

/** A host, a namespace, a type, and a version or a zip file. */
const MIRROR_DEPTH = 4;

/** A digest of what chooses the versions of the providers that a stack does not lock. */
export async function supplyDigest(mirror: string | undefined, operatorLockFile: string | undefined): Promise<string> {
  // What cannot be read fails the jobs that need it, with its cause.
  const locked = operatorLockFile && (await readFile(operatorLockFile, 'utf8').catch(() => ''));
  const mirrored = mirror && (await namesUnder(mirror, MIRROR_DEPTH));
  return createHash('sha256')
    .update(JSON.stringify([locked, mirrored]))
    .digest('base64');
}

async function namesUnder(folder: string, depth: number): Promise<unknown[]> {
  const names = (await readdir(folder).catch((): string[] => [])).sort();
  if (depth === 1) return names;
  return Promise.all(names.map(async (name) => [name, await namesUnder(path.join(folder, name), depth - 1)]));
}
