import { Injectable } from '@nestjs/common';
import { Ephemeral, ProblemError, type SetVariable, type UnsetVariableQuery, type VariableCategory } from '#contracts';
import type { Value } from '#hcl';
import type { StoreBlock } from '#stacks';
import {
  audit,
  type Caller,
  Database,
  readAccess,
  type ReadAccess,
  sealedColumn,
  Sealer,
  type Transaction,
  type VariableRow,
} from '../../platform/index.js';
import { VariableSetsService } from './variable-sets.service.js';
import { variableValue } from './variable-value.js';

export interface VariableAddress {
  /** An id or a name. */
  set: string;
  category: VariableCategory;
  key: string;
}

export type Values = Map<string, Ephemeral<Value>>;

const VALUE = sealedColumn('Variable', 'value').json<Value>();
const APPLY_VALUE = sealedColumn('Variable', 'applyValue').json<Value>();

@Injectable()
export class Variables {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly sets: VariableSetsService,
  ) {}

  async set({ actor }: Caller, { set, category, key }: VariableAddress, variable: SetVariable): Promise<void> {
    const { id: setId, name } = await this.sets.get(set);
    const { forApply = false } = variable;
    const where = { setId, category, key };
    const value = this.sealer.seal(forApply ? APPLY_VALUE : VALUE, where, variableValue(variable, category));
    await this.db.$transaction(async (tx) => {
      if (!forApply) {
        await tx.variable.upsert({
          where: { setId_category_key: where },
          create: { ...where, value },
          update: { value },
        });
      } else if ((await tx.variable.updateMany({ where, data: { applyValue: value } })).count === 0) {
        throw new ProblemError('not_found', `${missing(name, where)} Set its value for plans first.`);
      }
      await audit(tx, { actor, action: 'variable.set', details: { set: name, category, key, forApply } });
    });
  }

  async unset(
    { actor }: Caller,
    { set, category, key }: VariableAddress,
    { forApply }: UnsetVariableQuery,
  ): Promise<void> {
    const { id: setId, name } = await this.sets.get(set);
    const where = { setId, category, key };
    await this.db.$transaction(async (tx) => {
      const { count } = await (forApply
        ? tx.variable.updateMany({ where, data: { applyValue: null } })
        : tx.variable.deleteMany({ where }));
      if (count === 0) throw new ProblemError('not_found', missing(name, where));
      await audit(tx, { actor, action: 'variable.unset', details: { set: name, category, key, forApply } });
    });
  }

  /** The only way to a value. Undefined if there is no such set. */
  async read(
    tx: Transaction,
    { variableSet, category }: Pick<StoreBlock, 'variableSet' | 'category'>,
    { forApply, ...reader }: { stack: string; deployment: string; forApply: boolean },
  ): Promise<Values | Exclude<ReadAccess, 'granted'> | undefined> {
    const row = await tx.variableSet.findUnique({
      where: variableSet,
      include: { variables: { where: { category } } },
    });
    if (!row) return undefined;
    const access = readAccess(row.readers, reader);
    if (access !== 'granted') return access;
    return new Map(row.variables.map((variable) => [variable.key, new Ephemeral(this.#open(variable, forApply))]));
  }

  /** For each key, a text that changes whenever either of its values is set. */
  async revisions(
    tx: Transaction,
    { variableSet, category }: Pick<StoreBlock, 'variableSet' | 'category'>,
  ): Promise<{ key: string; revision: string }[]> {
    const select = { setId: true, key: true, updatedAt: true };
    const rows = await tx.variable.findMany({ where: { set: variableSet, category }, select });
    return rows.map(({ setId, key, updatedAt }) => ({ key, revision: `${setId} ${category} ${updatedAt.getTime()}` }));
  }

  #open(variable: VariableRow, forApply: boolean): Value {
    const applyValue = forApply ? this.sealer.open(APPLY_VALUE, variable) : undefined;
    return applyValue ?? this.sealer.open(VALUE, variable);
  }
}

type VariableKey = Pick<VariableRow, 'setId' | 'category' | 'key'>;

function missing(set: string, { category, key }: VariableKey): string {
  return `Variable set "${set}" has no ${category} variable "${key}".`;
}
