import { execFile } from 'node:child_process';
import { statfsSync } from 'node:fs';

export const MEGABYTE = 2 ** 20;

/** About what one small job creates. */
const MIN_FREE_INODES = 100;

/** On the file system of `path`. Zero if it is almost out of inodes. */
export function freeBytes(path: string): number {
  const { bavail, bsize, blocks, ffree, files } = statfsSync(path);
  // A file system that has no such limit gives a total of 0.
  if (files > 0 && ffree < MIN_FREE_INODES) return 0;
  return blocks > 0 ? bavail * bsize : Number.MAX_SAFE_INTEGER;
}

/** Never rejects: `du` fails whenever a file vanishes as it counts, and still gives its totals. */
export function usedBytes(folders: readonly string[]): Promise<number> {
  return new Promise((resolve) => {
    execFile('/bin/sh', ['-c', 'exec du -sk "$@" 2>/dev/null', 'du', ...folders], (_error, output) => {
      resolve((output.match(/^\d+/gm) ?? []).reduce((sum, kilobytes) => sum + Number(kilobytes) * 1024, 0));
    });
  });
}

export function inMegabytes(bytes: number): string {
  return `${Math.floor(bytes / MEGABYTE)} MB`;
}
