import { execFile } from 'node:child_process';
import { lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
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
    if (!stats || removeIfSmall(path, stats.isDirectory(), { left: SMALL_TREE_ENTRIES })) return;
    await rm(path, { recursive: true, force: true });
  } catch {
    // Tools that modules run leave read-only folders behind, as Go's module cache does.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path]);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Far cheaper than `rm`, but it blocks, so it gives up once it has used its allowance. */
function removeIfSmall(path: string, isFolder: boolean, allowance: { left: number }): boolean {
  if (allowance.left-- <= 0) return false;
  const entries = isFolder ? readdirSync(path, { withFileTypes: true }) : [];
  if (!entries.every((entry) => removeIfSmall(join(path, entry.name), entry.isDirectory(), allowance))) return false;
  (isFolder ? rmdirSync : unlinkSync)(path);
  return true;
}
