import { Injectable } from '@nestjs/common';
import {
  Ephemeral,
  ProblemError,
  VariableCategory,
  type CreateVariableSet,
  type Page,
  type PageQuery,
  type SetVariable,
  type VariableSet,
} from '#contracts';
import type { Value } from '#hcl';
import { Database, type Transaction } from '../database/database.js';
import { isUniqueViolation } from '../database/errors.js';
import type { Prisma } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { pageArguments, toPage } from '../http/paging.js';
import { variableValue } from './variable-value.js';

export interface VariableAddress {
  /** An id or a name. */
  set: string;
  category: VariableCategory;
  key: string;
}

const WITH_KEYS = {
  variables: { omit: { value: true }, orderBy: [{ category: 'desc' }, { key: 'asc' }] },
} satisfies Prisma.VariableSetInclude;

type Row = Prisma.VariableSetGetPayload<{ include: typeof WITH_KEYS }>;

@Injectable()
export class VariableSetsService {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  async list(query: PageQuery): Promise<Page<VariableSet>> {
    return toPage(await this.db.variableSet.findMany({ ...pageArguments(query), include: WITH_KEYS }), query, present);
  }

  async create({ id, name }: CreateVariableSet): Promise<VariableSet> {
    try {
      return present(
        await this.db.variableSet.create({ data: { id: id ?? newId('varset'), name }, include: WITH_KEYS }),
      );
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

  async delete(set: string): Promise<void> {
    const { id } = await this.#find(set);
    await this.db.variableSet.deleteMany({ where: { id } });
  }

  async setVariable({ set, category, key }: VariableAddress, variable: SetVariable): Promise<void> {
    const address = { setId: (await this.#find(set)).id, category, key };
    const value = this.sealer.sealJson(placeOf(address), variableValue(variable, category));
    await this.db.variable.upsert({
      where: { setId_category_key: address },
      create: { ...address, value },
      update: { value },
    });
  }

  async deleteVariable({ set, category, key }: VariableAddress): Promise<void> {
    const { id: setId, name } = await this.#find(set);
    const { count } = await this.db.variable.deleteMany({ where: { setId, category, key } });
    if (count === 0)
      throw new ProblemError('not_found', `Variable set "${name}" has no ${category} variable "${key}".`);
  }

  /** The values by key, or undefined if there is no such set. */
  async read(
    db: Transaction,
    set: { id: string } | { name: string },
    category: VariableCategory,
  ): Promise<Map<string, Ephemeral<Value>> | undefined> {
    const row = await db.variableSet.findUnique({ where: set, include: { variables: { where: { category } } } });
    if (!row) return undefined;
    return new Map(
      row.variables.map((variable) => [
        variable.key,
        new Ephemeral(this.sealer.openJson<Value>(placeOf(variable), variable.value)),
      ]),
    );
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

function placeOf({ setId, category, key }: { setId: string; category: string; key: string }): string {
  return `Variable.value:${setId}/${category}/${key}`;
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
