import { Injectable } from '@nestjs/common';
import {
  type CreateVariableSet,
  EVERY_STACK,
  type Page,
  type PageQuery,
  parseReader,
  ProblemError,
  VariableCategory,
  type VariableSet,
} from '#contracts';
import {
  audit,
  type Caller,
  changeReaders,
  Database,
  isUniqueViolation,
  newId,
  pageArguments,
  type Prisma,
  type ReaderChange,
  toPage,
  type Transaction,
  withoutStack,
  withReaderRenamed,
} from '../../platform/index.js';

const WITH_KEYS = {
  variables: { omit: { value: true }, orderBy: [{ category: 'desc' }, { key: 'asc' }] },
} satisfies Prisma.VariableSetInclude;

type Row = Prisma.VariableSetGetPayload<{ include: typeof WITH_KEYS }>;

@Injectable()
export class VariableSetsService {
  constructor(private readonly db: Database) {}

  /** Whoever reads only some stacks sees the sets that are granted to those, and not who else reads them. */
  async list(caller: Caller, query: PageQuery): Promise<Page<VariableSet>> {
    const page = pageArguments(query);
    const shown = caller.may('read') ? undefined : await this.#readersShownTo(caller);
    const where = { ...page.where, readers: shown && { hasSome: shown } };
    return toPage(await this.db.variableSet.findMany({ ...page, where, include: WITH_KEYS }), query, (row) =>
      present({ ...row, readers: row.readers.filter((reader) => shown?.includes(reader) ?? true) }),
    );
  }

  async create({ actor }: Caller, { id, name, readers = [] }: CreateVariableSet): Promise<VariableSet> {
    const data = { id: id ?? newId('varset'), name, readers: [...new Set(readers)] };
    try {
      return await this.db.$transaction(async (tx) => {
        await audit(tx, { actor, action: 'varset.created', details: { set: name, id: data.id, readers } });
        return present(await tx.variableSet.create({ data, include: WITH_KEYS }));
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new ProblemError(
        'already_exists',
        `There is already a variable set named "${name}"${id ? ` or with the id ${id}` : ''}.`,
      );
    }
  }

  async get(set: string): Promise<VariableSet> {
    return present(await this.#find(set));
  }

  async delete({ actor }: Caller, set: string): Promise<void> {
    const { id, name } = await this.#find(set);
    await this.db.$transaction(async (tx) => {
      await tx.variableSet.deleteMany({ where: { id } });
      await audit(tx, { actor, action: 'varset.deleted', details: { set: name, id } });
    });
  }

  async changeReaders({ actor }: Caller, set: string, reader: string, change: ReaderChange): Promise<void> {
    const { id, name } = await this.#find(set);
    await this.db.$transaction(async (tx) => {
      await tx.$queryRaw`SELECT 1 FROM "VariableSet" WHERE id = ${id} FOR NO KEY UPDATE`;
      const { readers } = await tx.variableSet.findUniqueOrThrow({ where: { id } });
      await tx.variableSet.updateMany({ where: { id }, data: { readers: changeReaders(readers, reader, change) } });
      await audit(tx, { actor, action: `varset.${change}`, details: { set: name, reader } });
    });
  }

  /** Revokes every grant to a stack or to its deployments, and says which. */
  async withdrawStack(tx: Transaction, stack: string, actor: string): Promise<string[]> {
    const sets = await tx.$queryRaw<Pick<Row, 'id' | 'name' | 'readers'>[]>`
      SELECT id, name, readers FROM "VariableSet"
      WHERE EXISTS (SELECT FROM unnest(readers) reader WHERE split_part(reader, '/', 1) = ${stack})
      ORDER BY id FOR NO KEY UPDATE`;
    for (const { id, name, readers } of sets) {
      await tx.variableSet.updateMany({ where: { id }, data: { readers: withoutStack(readers, stack) } });
      await audit(tx, { actor, action: 'varset.revoked', details: { set: name, reader: stack } });
    }
    return sets.map(({ name }) => `its grant of variable set "${name}"`);
  }

  async renameReader(tx: Transaction, from: string, to: string): Promise<void> {
    const sets = await tx.$queryRaw<Pick<Row, 'id' | 'readers'>[]>`
      SELECT id, readers FROM "VariableSet" WHERE ${from} = ANY(readers) ORDER BY id FOR NO KEY UPDATE`;
    for (const { id, readers } of sets)
      await tx.variableSet.updateMany({ where: { id }, data: { readers: withReaderRenamed(readers, from, to) } });
  }

  async #readersShownTo(caller: Caller): Promise<string[]> {
    const rows = await this.db.variableSet.findMany({ select: { readers: true } });
    return [...new Set(rows.flatMap(({ readers }) => readers))].filter((reader) => {
      const { stack, deployment } = parseReader(reader);
      return (
        stack === EVERY_STACK || (deployment ? caller.may('read', stack, deployment) : caller.mayWithin('read', stack))
      );
    });
  }

  async #find(set: string): Promise<Row> {
    const rows = await this.db.variableSet.findMany({
      where: { OR: [{ id: set }, { name: set }] },
      include: WITH_KEYS,
    });
    const row = rows.find(({ id }) => id === set) ?? rows[0];
    if (!row) throw new ProblemError('not_found', `There is no variable set with the id or name "${set}".`);
    return row;
  }
}

function present({ id, name, variables, readers, createdAt }: Row): VariableSet {
  return {
    id,
    name,
    readers,
    variables: variables.map(({ key, category, applyValue, updatedAt }) => ({
      key,
      hasApplyValue: applyValue !== null,
      category: VariableCategory.parse(category),
      updatedAt: updatedAt.toISOString(),
    })),
    createdAt: createdAt.toISOString(),
  };
}
