import { StackdClient } from '#contracts';
import { currentToken } from './token.js';

/** Short, since pages poll anyway and should show that the server is unreachable. */
const RETRY_TIMEOUT_MS = 2000;

export function connect(settings: Partial<ConstructorParameters<typeof StackdClient>[0]> = {}): StackdClient {
  return new StackdClient({ url: location.origin, token: currentToken, retryTimeoutMs: RETRY_TIMEOUT_MS, ...settings });
}

export const api = connect();

/** For lists that are read to their end. */
export const bulkApi = connect({ pageSize: 500 });

export interface ListStart<Item> {
  items: Item[];
  hasMore: boolean;
}

export async function first<Item>(count: number, list: AsyncIterable<Item>): Promise<ListStart<Item>> {
  const items: Item[] = [];
  for await (const item of list) {
    if (items.length === count) return { items, hasMore: true };
    items.push(item);
  }
  return { items, hasMore: false };
}

export async function all<Item>(list: AsyncIterable<Item>): Promise<Item[]> {
  return (await first(Infinity, list)).items;
}
