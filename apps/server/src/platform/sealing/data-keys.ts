import { generateKeySync, type KeyObject } from 'node:crypto';
import type { Transaction } from '../database/database.js';
import type { DataKeyRow } from '../database/rows.js';
import { MasterKeys } from './master-keys.js';

export interface DataKeys {
  readonly byId: ReadonlyMap<number, KeyObject>;
  /** Of the key that seals whatever is new. */
  readonly activeId: number;
}

/** Unwraps the stored data keys. Of several servers that start on an empty database, the first to insert one wins. */
export async function loadDataKeys(db: Transaction, encryptionKey: string): Promise<DataKeys> {
  const masterKeys = new MasterKeys(encryptionKey);
  const rows = await db.dataKey.findMany();
  if (rows.length === 0) {
    await db.dataKey.createMany({ data: { ...masterKeys.wrap(1, newKey()), active: true }, skipDuplicates: true });
    return loadDataKeys(db, encryptionKey);
  }
  return {
    byId: new Map(rows.map((row) => [row.id, masterKeys.unwrap(row)])),
    activeId: Math.max(...rows.filter(({ active }) => active).map(({ id }) => id)),
  };
}

/** Puts every data key under the first master key, and adds one that is not yet active. Gives its id. */
export async function renewDataKeys(tx: Transaction, masterKeys: MasterKeys): Promise<number> {
  await tx.$executeRaw`LOCK TABLE "DataKey" IN EXCLUSIVE MODE`;
  const rows = await tx.dataKey.findMany();
  for (const row of rows) {
    await tx.dataKey.update({ where: { id: row.id }, data: masterKeys.wrap(row.id, masterKeys.unwrap(row)) });
  }
  const id = Math.max(...rows.map((row) => row.id)) + 1;
  await tx.dataKey.create({ data: { ...masterKeys.wrap(id, newKey()), active: false } });
  return id;
}

function newKey(): KeyObject {
  return generateKeySync('aes', { length: 256 });
}

export function activeDataKey(db: Transaction): Promise<DataKeyRow> {
  return db.dataKey.findFirstOrThrow({ where: { active: true }, orderBy: { id: 'desc' } });
}

export async function activateDataKey(db: Transaction, id: number): Promise<void> {
  await db.dataKey.update({ where: { id }, data: { active: true } });
}
