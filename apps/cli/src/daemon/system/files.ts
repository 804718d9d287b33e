import { randomUUID } from 'node:crypto';
import { link, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { hasCode } from '#errors';

export async function readIfPresent(file: string): Promise<string | undefined> {
  try {
    return await readFile(file, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** The file appears whole or not at all, and only its owner can read it. */
export function replacePrivateFile(file: string, text: string): Promise<void> {
  return publish(file, text, rename);
}

/** As `replacePrivateFile`, but fails with EEXIST if the file is there. */
export function createPrivateFile(file: string, text: string): Promise<void> {
  return publish(file, text, link);
}

async function publish(file: string, text: string, move: (from: string, to: string) => Promise<void>): Promise<void> {
  const draft = `${file}.${randomUUID()}.draft`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await move(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
