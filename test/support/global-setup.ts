import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** Gives the run one temporary folder, so that a test that fails halfway leaves nothing behind. */
export default function setup() {
  // A short name, because a Unix socket's whole path must fit in about 100 bytes.
  const directory = mkdtempSync(path.join(tmpdir(), 't'));
  // Some tests run a process as another user.
  chmodSync(directory, 0o711);
  process.env.TMPDIR = directory;
  return () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
