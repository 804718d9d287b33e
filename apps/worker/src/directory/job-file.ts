import { constants } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { hasCode } from '../files.js';

const ONLY_ITSELF = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Reads a file that a job could have replaced. A link would make the worker read what the sandbox hides, and a pipe
 * would hang it, so anything but a plain file at exactly this path counts as missing.
 */
export async function readJobFile(path: string): Promise<Buffer | undefined> {
  try {
    if ((await realpath(dirname(path))) !== dirname(path)) return undefined;
    await using file = await open(path, ONLY_ITSELF);
    return (await file.stat()).isFile() ? await file.readFile() : undefined;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO')) return undefined;
    throw error;
  }
}
