import type { z } from 'zod';
import { pageOf } from '../common.js';
import { Transport, type Call } from './transport.js';

/** Calls whose replies are checked against a schema. */
export class Api extends Transport {
  async json<Reply>(schema: z.ZodType<Reply>, call: Call): Promise<Reply> {
    const text = await this.text(call);
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const route = `/v1/${call.path.join('/')}`;
      throw new Error(`The reply to ${route} is not what this release of stackd expects.`, { cause });
    }
  }

  async *pages<Item>(item: z.ZodType<Item>, call: Call): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const page = await this.json(pageOf(item), { ...call, query: { limit: this.pageSize, ...call.query, cursor } });
      yield* page.items;
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined);
  }
}
