import { constants, lstatSync } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { MAX_OUTPUT_BYTES, MAX_OUTPUT_MIB } from '#engine';
import { hasCode } from '#errors';

const NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export class FileTooLarge extends Error {}

/**
 * Reads a file that a job could have replaced. A link would make the worker read what the sandbox hides, and a pipe
 * would hang it, so anything but a plain file at exactly this path counts as missing. Throws FileTooLarge.
 */
export async function readJobFile(path: string): Promise<Buffer | undefined> {
  try {
    if ((await realpath(dirname(path))) !== dirname(path)) return undefined;
    await using file = await open(path, NO_FOLLOW);
    const stats = await file.stat();
    if (!stats.isFile()) return undefined;
    checkSize(path, stats.size);
    // No more than that, though it may have grown since.
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(stats.size), 0, stats.size);
    return buffer.subarray(0, bytesRead);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO')) return undefined;
    throw error;
  }
}

export function checkFileSize(path: string): void {
  checkSize(path, lstatSync(path, { throwIfNoEntry: false })?.size ?? 0);
}

function checkSize(path: string, bytes: number): void {
  if (bytes <= MAX_OUTPUT_BYTES) return;
  throw new FileTooLarge(
    `The engine's file "${basename(path)}" has ${Math.ceil(bytes / 2 ** 20)} MiB, over the limit of ${MAX_OUTPUT_MIB} MiB. Split the component.`,
  );
}
