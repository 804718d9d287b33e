import { mkdtempSync, rmSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** A new folder under the test run's own temporary folder, which is removed when the run ends. */
export function temporaryDirectory(): string {
  return mkdtempSync(path.join(tmpdir(), 'stackd-'));
}

/** Writes files by relative path, to a new temporary folder unless one is given, and gives the folder. Null deletes. */
export async function writeStackFiles(
  files: Record<string, string | Uint8Array | null>,
  directory = temporaryDirectory(),
): Promise<string> {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(directory, name);
    await mkdir(path.dirname(file), { recursive: true });
    if (content === null) rmSync(file, { recursive: true });
    else await writeFile(file, content);
  }
  return directory;
}
