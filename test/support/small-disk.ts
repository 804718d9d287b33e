import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import path from 'node:path';
import { type ProcessOptions, startProcess } from './process.js';
import { temporaryDirectory } from './stack-files.js';

export type SmallDisk = Awaited<ReturnType<typeof startSmallDisk>>;

/**
 * A tmpfs in a user and mount namespace, so it needs no root. A holder process keeps it open, and its files outlive the
 * programs that use it.
 */
export async function startSmallDisk({ megabytes = 64, inodes = 20_000 } = {}) {
  const mountPoint = temporaryDirectory();
  const mount = `mount -t tmpfs -o size=${megabytes}m,nr_inodes=${inodes} disk "$0" && echo mounted && exec sleep infinity`;
  const holder = startProcess('unshare', ['--map-root-user', '--mount', 'sh', '-c', mount, mountPoint]);
  await holder.until(() => holder.output().includes('mounted'));
  const outside = `/proc/${holder.pid}/root${mountPoint}`;
  const filler = path.join(outside, 'filler');
  const enter = ['--target', String(holder.pid), '--user', '--mount', '--preserve-credentials'];
  const through: NonNullable<ProcessOptions['through']> = (program, args) => ['nsenter', [...enter, program, ...args]];
  const freeBytes = () => {
    const { bavail, bsize } = statfsSync(outside);
    return bavail * bsize;
  };

  return {
    /** Where programs that were started `through` it find the disk. */
    path: mountPoint,
    /** Where the test finds it. */
    outside,
    through,
    freeBytes,
    /** Takes the room that is free now, but for `leaving` bytes. */
    fill({ leaving = 0 } = {}) {
      try {
        while (freeBytes() > leaving) appendFileSync(filler, Buffer.alloc(Math.min(2 ** 20, freeBytes() - leaving)));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(filler, { force: true }),
    stop: () => holder.kill(),
  };
}
