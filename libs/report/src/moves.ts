import { formatPlace, type RoundPlan } from '#contracts';
import { plural, printable } from './printable.js';
import { bold, dim } from './text.js';

export function moveLines({ moves = [] }: RoundPlan): string[] {
  if (moves.length === 0) return [];
  const lines = moves.map(({ from, to, resources }) => {
    const contents = from.address === undefined ? ` ${dim(`(${plural(resources, 'resource')})`)}` : '';
    return `  ${printable(formatPlace(from))} -> ${bold(printable(formatPlace(to)))}${contents}`;
  });
  return ['Moves, which change only the states:', ...lines];
}
