import { execFile } from 'node:child_process';
import { chmod, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import pRetry from 'p-retry';
import type { TestProject } from 'vitest/node';

/** Gives a tier one temporary folder, so that a test that fails halfway leaves nothing behind. */
export async function makeRunFolder(project: TestProject) {
  // A short name, because a Unix socket's whole path must fit in about 100 bytes.
  const folder = await mkdtemp(path.join(tmpdir(), 't'));
  // Some tests run a process as another user.
  await chmod(folder, 0o711);
  project.config.env = { ...project.config.env, TMPDIR: folder };
  return folder;
}

/** In another process: while this one is blocked it cannot hear its last worker stop, and takes that for a timeout. */
export async function removeFolders(...folders: string[]) {
  // A process that is still ending may write one more file.
  await pRetry(() => promisify(execFile)('rm', ['-rf', ...folders]), { retries: 3, minTimeout: 200 });
}
