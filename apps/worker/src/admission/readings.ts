import { performance } from 'node:perf_hooks';
import type { Disk } from '../disk/disk.js';
import { Machine } from './machine.js';
import type { Reading } from './rule.js';

/** Gives a function that takes a reading of this worker. It never throws. */
export function readingsOf(disk: Disk): () => Reading {
  const machine = new Machine();
  let lastUse = performance.eventLoopUtilization();
  return () => {
    const use = performance.eventLoopUtilization();
    const eventLoopUse = performance.eventLoopUtilization(use, lastUse).utilization || 0;
    lastUse = use;
    return { ...machine.read(performance.now()), eventLoopUse, freeDisk: freeOn(disk) };
  };
}

function freeOn(disk: Disk): number {
  try {
    return disk.free - disk.reserve;
  } catch {
    return 0;
  }
}
