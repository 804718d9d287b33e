import { type Shape, shows } from './shape.js';

/** Positions in the two lists. One is missing for an item that was added or removed. */
export type Pair = [before: number | undefined, after: number | undefined];

/** Beyond this many comparisons, the differing middle of two lists is paired by position. */
const MAX_TABLE = 4_000_000;

/** Pairs equal items, and then the items between them that look like edits of each other. */
export function align(before: Shape[], after: Shape[]): Pair[] {
  const pairs: Pair[] = [];
  let [from, to] = [0, 0];
  const pairUpTo = (fromEnd: number, toEnd: number): void => {
    const sameCount = fromEnd - from === toEnd - to;
    while (from < fromEnd && to < toEnd && isEdit(before[from], after[to], sameCount)) pairs.push([from++, to++]);
    while (from < fromEnd) pairs.push([from++, undefined]);
    while (to < toEnd) pairs.push([undefined, to++]);
  };
  for (const [fromMatch, toMatch] of commonItems(before, after)) {
    pairUpTo(fromMatch, toMatch);
    pairs.push([from++, to++]);
  }
  pairUpTo(before.length, after.length);
  return pairs;
}

function isEdit(before: Shape | undefined, after: Shape | undefined, sameCount: boolean): boolean {
  if (before?.kind !== 'value' && before?.kind === after?.kind) return true;
  return sameCount || shows(before, 'sensitive') || shows(after, 'sensitive');
}

/** The longest common subsequence. */
function commonItems(beforeItems: Shape[], afterItems: Shape[]): [number, number][] {
  const before = beforeItems.map(({ fingerprint }) => fingerprint);
  const after = afterItems.map(({ fingerprint }) => fingerprint);
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;

  const middle = commonByTable(before.slice(head, before.length - tail), after.slice(head, after.length - tail));
  return [
    ...Array.from({ length: head }, (_, index): [number, number] => [index, index]),
    ...middle.map(([from, to]): [number, number] => [head + from, head + to]),
    ...Array.from({ length: tail }, (_, index): [number, number] => [
      before.length - tail + index,
      after.length - tail + index,
    ]),
  ];
}

function commonByTable(before: string[], after: string[]): [number, number][] {
  if (before.length * after.length > MAX_TABLE) return [];
  const width = after.length + 1;
  const table = new Uint16Array((before.length + 1) * width);
  const longest = (from: number, to: number): number => table[from * width + to] ?? 0;
  for (let from = before.length - 1; from >= 0; from--) {
    for (let to = after.length - 1; to >= 0; to--) {
      table[from * width + to] =
        before[from] === after[to]
          ? longest(from + 1, to + 1) + 1
          : Math.max(longest(from + 1, to), longest(from, to + 1));
    }
  }

  const common: [number, number][] = [];
  for (let from = 0, to = 0; from < before.length && to < after.length;) {
    if (before[from] === after[to]) common.push([from++, to++]);
    else if (longest(from + 1, to) >= longest(from, to + 1)) from++;
    else to++;
  }
  return common;
}
