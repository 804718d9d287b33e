import { UpdateStack } from '#contracts';
import { CommandError } from './failure.js';

const UNITS = new Map([
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
]);

/** In seconds. Null for "off". */
export function parseInterval(text: string): number | null {
  if (text === 'off') return null;
  const [, count, unit = ''] = /^(\d+)(\D)$/.exec(text) ?? [];
  const seconds = Number(count) * (UNITS.get(unit) ?? NaN);
  if (UpdateStack.shape.driftInterval.safeParse(seconds).success) return seconds;
  throw new CommandError(
    `Invalid interval "${text}"`,
    'Give a whole number and a unit from 5s to 365d, such as 30m or 6h, or "off".',
  );
}

export function formatInterval(seconds: number): string {
  const [unit, length] = [...UNITS].find(([, each]) => seconds % each === 0) ?? ['s', 1];
  return `${seconds / length}${unit}`;
}
