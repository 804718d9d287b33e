import { Injectable } from '@nestjs/common';
import { type CreateStack, type Page, type PageQuery, ProblemError, Stack, type UpdateStack } from '#contracts';
import {
  audit,
  type Caller,
  changeReaders,
  Database,
  isUniqueViolation,
  newId,
  pageArguments,
  type ReaderChange,
  type StackRow,
  toPage,
  type Transaction,
} from '../../platform/index.js';

/** With these a stack takes on a subject that other stacks' roles may trust, or runs its code on their workers. */
const FAR_REACHING = ['project', 'pool', 'applyPool'] as const;

@Injectable()
export class StacksService {
  constructor(private readonly db: Database) {}

  async byName(name: string): Promise<StackRow> {
    const row = await this.db.stack.findUnique({ where: { name } });
    if (!row) throw new ProblemError('not_found', `There is no stack named "${name}".`);
    return row;
  }

  byId(tx: Transaction, id: string): Promise<StackRow> {
    return tx.stack.findUniqueOrThrow({ where: { id } });
  }

  /** Holds the row until the transaction ends, and gives it as it is then. */
  async lockRow(tx: Transaction, id: string): Promise<StackRow> {
    await tx.$queryRaw`SELECT 1 FROM "Stack" WHERE id = ${id} FOR NO KEY UPDATE`;
    return this.byId(tx, id);
  }

  /** Every pool that a stack names. */
  async pools(): Promise<string[]> {
    const groups = await this.db.stack.groupBy({ by: ['pool', 'applyPool'] });
    return groups.flatMap(({ pool, applyPool }) => [pool, applyPool ?? pool]);
  }

  async get(name: string): Promise<Stack> {
    return present(await this.byName(name));
  }

  async list(caller: Caller, query: PageQuery): Promise<Page<Stack>> {
    const page = pageArguments(query);
    const where = { ...page.where, name: { in: caller.stacksWithin('read') } };
    return toPage(await this.db.stack.findMany({ ...page, where }), query, present);
  }

  async create({ actor }: Caller, { name, ...settings }: CreateStack): Promise<Stack> {
    try {
      return await this.db.$transaction(async (tx) => {
        const row = await tx.stack.create({ data: { id: newId('stack'), upstreams: [], name, ...settings } });
        await audit(tx, { actor, action: 'stack.created', stack: name, details: settings });
        return present(row);
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new ProblemError('already_exists', `There is already a stack named "${name}".`);
    }
  }

  async update(caller: Caller, name: string, changes: UpdateStack): Promise<Stack> {
    const reaching = FAR_REACHING.find((setting) => changes[setting] !== undefined);
    if (reaching && !caller.may('admin')) throw caller.refusal('admin', 'all stacks', `Setting "${reaching}"`);
    const { id } = await this.byName(name);
    return this.db.$transaction(async (tx) => {
      await audit(tx, { actor: caller.actor, action: 'stack.changed', stack: name, details: changes });
      return present(await tx.stack.update({ where: { id }, data: changes }));
    });
  }

  async changeReaders({ actor }: Caller, name: string, reader: string, change: ReaderChange): Promise<void> {
    const { id } = await this.byName(name);
    await this.db.$transaction(async (tx) => {
      const { readers } = await this.lockRow(tx, id);
      await tx.stack.updateMany({ where: { id }, data: { readers: changeReaders(readers, reader, change) } });
      await audit(tx, { actor, action: `outputs.${change}`, stack: name, details: { reader } });
    });
  }
}

function present(row: StackRow): Stack {
  return Stack.parse({ ...row, createdAt: row.createdAt.toISOString() });
}
