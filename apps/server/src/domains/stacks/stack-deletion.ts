import { Injectable } from '@nestjs/common';
import type { DeletedStack } from '#contracts';
import { audit, type StackRow, type Transaction, withoutStack } from '../../platform/index.js';

type Notes = Partial<Omit<DeletedStack, 'name'>>;

/** Takes a stack out of one owner's tables, and says what people should know of that. */
export type DeletionObserver = (tx: Transaction, stack: StackRow, actor: string) => Promise<Notes>;

/** The last step of deleting a stack, once its deployments are gone. */
@Injectable()
export class StackDeletion {
  readonly #observers: DeletionObserver[] = [withdrawOutputGrants];

  /** For every feature that keeps a stack's id or name. It is called within the deletion's transaction. */
  observe(observer: DeletionObserver): void {
    this.#observers.push(observer);
  }

  async delete(tx: Transaction, stack: StackRow, actor: string): Promise<DeletedStack> {
    const { id: stackId, name } = stack;
    const notes: Notes[] = [];
    for (const observer of this.#observers) notes.push(await observer(tx, stack, actor));
    await tx.configuration.deleteMany({ where: { stackId } });
    await tx.archive.deleteMany({ where: { stackId } });
    await tx.stack.deleteMany({ where: { id: stackId } });
    const withdrawn = notes.flatMap((each) => each.withdrawn ?? []);
    await audit(tx, { actor, action: 'stack.deleted', stack: name, details: { id: stackId, withdrawn } });
    return { name, withdrawn, remaining: notes.flatMap((each) => each.remaining ?? []) };
  }
}

async function withdrawOutputGrants(tx: Transaction, { name }: StackRow, actor: string): Promise<Notes> {
  const upstreams = await tx.$queryRaw<Pick<StackRow, 'id' | 'name' | 'readers'>[]>`
    SELECT id, name, readers FROM "Stack"
    WHERE EXISTS (SELECT FROM unnest(readers) reader WHERE split_part(reader, '/', 1) = ${name})
    ORDER BY id FOR NO KEY UPDATE`;
  for (const { id, name: stack, readers } of upstreams) {
    await tx.stack.updateMany({ where: { id }, data: { readers: withoutStack(readers, name) } });
    await audit(tx, { actor, action: 'outputs.revoked', stack, details: { reader: name } });
  }
  return { withdrawn: upstreams.map((upstream) => `its grant of the outputs of stack "${upstream.name}"`) };
}
