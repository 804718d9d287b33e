import { execFile } from 'node:child_process';
import { lstatSync, readdirSync } from 'node:fs';
import { rm, rmdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '#errors';

const SMALL_TREE_ENTRIES = 5000;

export async function unlessMissing<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export async function removeTree(path: string): Promise<void> {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    if (!stats.isDirectory()) return await unlink(path);
    if (!(await removeIfSmall(path))) await rm(path, { recursive: true, force: true });
  } catch {
    // Tools that modules run leave read-only folders behind, as Go's module cache does.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path]);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * Cheaper than `rm`, but its listing blocks, so it gives up on a large tree. Removing must not block: it can wait for the
 * disk.
 */
async function removeIfSmall(root: string): Promise<boolean> {
  const files: string[] = [];
  const levels: string[][] = [];
  let entries = 0;
  for (let folders = [root]; folders.length > 0;) {
    levels.unshift(folders);
    const inner: string[] = [];
    for (const folder of folders) {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (++entries > SMALL_TREE_ENTRIES) return false;
        (entry.isDirectory() ? inner : files).push(join(folder, entry.name));
      }
    }
    folders = inner;
  }
  await Promise.all(files.map((file) => unlink(file)));
  for (const folders of levels) await Promise.all(folders.map((folder) => rmdir(folder)));
  return true;
}
