import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { tools } from './tools.js';

/** Gives the run one temporary folder, so that a test that fails halfway leaves nothing behind. */
export default function setup() {
  // A short name, because a Unix socket's whole path must fit in about 100 bytes.
  const directory = mkdtempSync(path.join(tmpdir(), 't'));
  // Some tests run a process as another user.
  chmodSync(directory, 0o711);
  process.env.TMPDIR = directory;
  // Workers look for bubblewrap and pasta on PATH. These have a folder of their own, with no engine in it.
  const programs = path.join(directory, 'bin');
  mkdirSync(programs);
  for (const program of [tools.bwrap, tools.pasta]) symlinkSync(program, path.join(programs, path.basename(program)));
  process.env.PATH = `${programs}${path.delimiter}${process.env.PATH}`;
  return () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
