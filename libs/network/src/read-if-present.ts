import { readFileSync } from 'node:fs';
import { hasCode } from '#errors';

/** Empty if this system has no such file. */
export function readIfPresent(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return '';
    throw error;
  }
}
