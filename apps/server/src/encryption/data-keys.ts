import { createSecretKey, randomBytes, type KeyObject } from 'node:crypto';
import type { Transaction } from '../database/database.js';
import { decrypt, encrypt } from './aes-gcm.js';

export type DataKeys = ReadonlyMap<number, KeyObject>;

/** Unwraps the stored data keys. Of several servers that start on an empty database, the first to insert one wins. */
export async function loadDataKeys(db: Transaction, encryptionKey: string): Promise<DataKeys> {
  const masterKey = createSecretKey(encryptionKey, 'base64');
  if ((await db.dataKey.count()) === 0) {
    const wrapped = Buffer.concat(encrypt(masterKey, placeOf(1), randomBytes(32)));
    await db.dataKey.createMany({ data: { id: 1, wrapped }, skipDuplicates: true });
  }
  const rows = await db.dataKey.findMany();
  return new Map(rows.map(({ id, wrapped }) => [id, unwrap(masterKey, id, wrapped)]));
}

function unwrap(masterKey: KeyObject, id: number, wrapped: Uint8Array): KeyObject {
  const key = decrypt(masterKey, placeOf(id), wrapped);
  if (key) return createSecretKey(key);
  throw new Error(
    'The encryption key does not open this database. Start the server with the key that the database was created with.',
  );
}

function placeOf(id: number): Buffer {
  return Buffer.from(`DataKey.wrapped:${id}`);
}
