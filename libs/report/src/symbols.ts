import type { Diff } from '#contracts';
import { dim, green, plural, red, yellow } from './text.js';

export const SYMBOLS: Record<Diff['action'], string> = {
  create: green('+'),
  update: yellow('~'),
  delete: red('-'),
  'no-op': ' ',
};

export function hiddenNote(count: number, noun: string): string[] {
  return count > 0 ? [dim(`  # (${plural(count, `unchanged ${noun}`)} hidden)`)] : [];
}

/** The lines of a sequence's changes, each with its nearest unchanged neighbours. Other items are only counted. */
export function withContext<Item extends { action: Diff['action'] }>(
  items: readonly Item[],
  { noun, context }: { noun: string; context: number },
  render: (item: Item) => string[],
): string[] {
  const blocks: string[][] = [];
  let hidden = 0;
  for (const [index, item] of items.entries()) {
    const near = items.slice(Math.max(0, index - context), index + context + 1);
    if (near.every(({ action }) => action === 'no-op')) {
      hidden++;
    } else {
      blocks.push(hiddenNote(hidden, noun), render(item));
      hidden = 0;
    }
  }
  return [...blocks.flat(), ...hiddenNote(hidden, noun)];
}
