import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import type { Published, PublishedSource } from '#planner';
import { sealedColumn, Sealer, type StackRow, type Transaction, withReaderRenamed } from '../../platform/index.js';

const PUBLISHED = sealedColumn('Stack', 'publishedOutputs').json<readonly NamedValue[]>();

/** What passes between stacks: the outputs that one publishes, and the stacks that each reads. */
@Injectable()
export class StackLinks {
  constructor(private readonly sealer: Sealer) {}

  findUpstream(tx: Transaction, name: string): Promise<StackRow | null> {
    return tx.stack.findUnique({ where: { name } });
  }

  async setUpstreams(tx: Transaction, stack: StackRow, upstreams: string[]): Promise<void> {
    if (!isDeepStrictEqual(upstreams, stack.upstreams))
      await tx.stack.updateMany({ where: { id: stack.id }, data: { upstreams } });
  }

  /** The deployment keeps what it may read, and what was published from it. */
  async renameDeployment(tx: Transaction, old: { stack: string; deployment: string }, name: string): Promise<void> {
    const [from, to] = [`${old.stack}/${old.deployment}`, `${old.stack}/${name}`];
    const rows = await tx.$queryRaw<StackRow[]>`
      SELECT * FROM "Stack" WHERE name = ${old.stack} OR ${from} = ANY(readers) ORDER BY id FOR NO KEY UPDATE`;
    for (const row of rows) {
      const readers = row.readers.includes(from) ? withReaderRenamed(row.readers, from, to) : undefined;
      const sources = (row.publishedFrom as PublishedSource[]).map((source) => ({
        ...source,
        deployments: source.deployments.map((each) => (each === old.deployment ? name : each)),
      }));
      const publishedFrom = row.name === old.stack ? sources : undefined;
      await tx.stack.updateMany({ where: { id: row.id }, data: { readers, publishedFrom } });
    }
  }

  published(stack: StackRow): Published {
    return { outputs: this.sealer.open(PUBLISHED, stack) ?? [], sources: stack.publishedFrom as PublishedSource[] };
  }

  async publish(tx: Transaction, { id }: StackRow, { outputs, sources }: Published): Promise<void> {
    await tx.stack.updateMany({
      where: { id },
      data: { publishedOutputs: this.sealer.seal(PUBLISHED, { id }, outputs), publishedFrom: [...sources] },
    });
  }
}
