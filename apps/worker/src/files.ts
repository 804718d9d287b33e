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
    if (!stats || (await removeIfSmall(path, stats.isDirectory(), { left: SMALL_TREE_ENTRIES }))) return;
    await rm(path, { recursive: true, force: true });
  } catch {
    // Tools that modules run leave read-only folders behind, as Go's module cache does.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path]);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * Cheaper than `rm`, but its listing blocks, so it gives up once it has used its allowance. Removing must not block: it
 * can wait for the disk.
 */
async function removeIfSmall(path: string, isFolder: boolean, allowance: { left: number }): Promise<boolean> {
  if (allowance.left-- <= 0) return false;
  for (const entry of isFolder ? readdirSync(path, { withFileTypes: true }) : []) {
    if (!(await removeIfSmall(join(path, entry.name), entry.isDirectory(), allowance))) return false;
  }
  await (isFolder ? rmdir : unlink)(path);
  return true;
}
