import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { MAX_OUTPUT_BYTES, MAX_OUTPUT_MIB } from '#engine';
import { hasCode } from '#errors';

const NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export class FileTooLarge extends Error {}

/**
 * Reads a file that a job could have replaced. A link would make the worker read what the sandbox hides, and a pipe
 * would hang it, so anything but a plain file at exactly this path counts as missing. Throws FileTooLarge.
 * It blocks for less time than parsing the file does.
 */
export function readJobFile(path: string): Buffer | undefined {
  let file: number | undefined;
  try {
    if (realpathSync.native(dirname(path)) !== dirname(path)) return undefined;
    file = openSync(path, NO_FOLLOW);
    const stats = fstatSync(file);
    if (!stats.isFile()) return undefined;
    checkSize(path, stats.size);
    // No more than that, though it may have grown since.
    const buffer = Buffer.allocUnsafe(stats.size);
    return buffer.subarray(0, readSync(file, buffer));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO')) return undefined;
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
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
