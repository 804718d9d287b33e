import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import { sealedColumn, Sealer, type StackRow, type Transaction } from '../../platform/index.js';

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

  published(stack: StackRow): readonly NamedValue[] {
    return this.sealer.open(PUBLISHED, stack) ?? [];
  }

  async publish(tx: Transaction, { id }: StackRow, outputs: readonly NamedValue[]): Promise<void> {
    await tx.stack.updateMany({
      where: { id },
      data: { publishedOutputs: this.sealer.seal(PUBLISHED, { id }, outputs) },
    });
  }
}
