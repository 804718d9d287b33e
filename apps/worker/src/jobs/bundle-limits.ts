import { type FileChange, nameOf } from '../directory/file-changes.js';
import type { JobDirectory } from '../directory/job-directory.js';

/** The server takes a bundle of 256 MiB. The rest is for its index. */
const MAX_MIB = 240;
const MIB = 2 ** 20;

export function checkPlanFileSize(size: number): void {
  if (size <= MAX_MIB * MIB) return;
  throw new Error(`The engine's plan file has ${inMib(size)}, and may have ${MAX_MIB} MiB. Split the component.`);
}

export function checkBundleSize(directory: JobDirectory, planFile: Uint8Array, files: readonly FileChange[]): void {
  const total = files.reduce((sum, { size }) => sum + size, planFile.length);
  if (total <= MAX_MIB * MIB) return;
  const largest = files.reduce((a, b) => (b.size > a.size ? b : a));
  throw new Error(
    `The plan and the files that it wrote have ${inMib(total)}, and only ${MAX_MIB} MiB can be carried to an apply. ` +
      `The largest file is ${nameOf(largest.path, directory)}, with ${inMib(largest.size)}. ` +
      'Have the apply write it, or write it to $TMPDIR if the apply does not need it.',
  );
}

function inMib(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}
