import { StackdClient } from '#contracts';
import { currentToken } from './token.js';

/** Short, since pages poll anyway and should show that the server is unreachable. */
const RETRY_TIMEOUT_MS = 2000;

/** A change gets longer: a server that has stalled carries it out on waking, and its answer tells the outcome. */
const ANSWER_TIMEOUT_MS = { read: 15_000, write: 120_000 };

export function connect(settings: Partial<ConstructorParameters<typeof StackdClient>[0]> = {}): StackdClient {
  const limits = { retryTimeoutMs: RETRY_TIMEOUT_MS, answerTimeoutMs: ANSWER_TIMEOUT_MS };
  return new StackdClient({ url: location.origin, token: currentToken, ...limits, ...settings });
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
