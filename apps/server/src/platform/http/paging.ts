import type { Page, PageQuery } from '#contracts';

interface PageArguments {
  where: { id?: { gt: string } | { lt: string } };
  orderBy: { id: 'asc' | 'desc' };
  take: number;
}

/** Arguments for `findMany`, whose rows go to `toPage`. Ids sort by age, so `desc` gives the newest first. */
export function pageArguments({ cursor, limit }: PageQuery, order: 'asc' | 'desc' = 'asc'): PageArguments {
  const where = cursor ? { id: order === 'asc' ? { gt: cursor } : { lt: cursor } } : {};
  // The extra row tells whether there is another page.
  return { where, orderBy: { id: order }, take: limit + 1 };
}

export function toPage<Row extends { id: string }, Item>(
  rows: Row[],
  { limit }: PageQuery,
  present: (row: Row) => Item,
): Page<Item> {
  const shown = rows.slice(0, limit);
  return { items: shown.map((row) => present(row)), nextCursor: (rows.length > limit && shown.at(-1)?.id) || null };
}
