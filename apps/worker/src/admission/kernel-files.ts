import { readFileSync } from 'node:fs';

/** Gives the text of a file of /proc or /sys, which is empty if it cannot be read. */
export type ReadFile = (path: string) => string;

export const readKernelFile: ReadFile = (path) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // Processes end at any moment, and kernels differ in what they show.
    return '';
  }
};

/** The number on the line that starts with `name`, in bytes if it is given in kB. */
export function fieldOf(text: string, name: string): number | undefined {
  const [, digits, unit] = new RegExp(`^${name}:?\\s+(\\d+)( kB)?`, 'm').exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits) * (unit ? 1024 : 1);
}

export function sumOfFields(text: string, names: readonly string[]): number {
  return names.reduce((sum, name) => sum + (fieldOf(text, name) ?? 0), 0);
}
