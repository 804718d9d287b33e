import type { KeyObject } from 'node:crypto';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { decrypt, encrypt } from './aes-gcm.js';
import type { DataKeys } from './data-keys.js';
import { placeOf, type PrimaryKey, type SealedColumn, type Table } from './sealed-column.js';

/** The header is the format (1 byte), whether the content is deflated (1 byte) and the data key's id (4 bytes). */
const HEADER_BYTES = 6;
const FORMAT = 1;
const COMPRESS_FROM_BYTES = 1024;
const SAMPLE_BYTES = 64 * 1024;

/** Encrypts what is stored. A value opens only in the table, column and row that it was sealed for. */
export class Sealer {
  #keys: DataKeys;

  constructor(keys: DataKeys) {
    this.#keys = keys;
  }

  get activeKeyId(): number {
    return this.#keys.activeId;
  }

  use(keys: DataKeys): void {
    this.#keys = keys;
  }

  seal<Name extends Table, Content>(
    column: SealedColumn<Name, string, Content, unknown>,
    key: NoInfer<PrimaryKey<Name>>,
    content: NoInfer<Content>,
  ): Buffer<ArrayBuffer> {
    return this.sealAt(placeOf(column, key), column.encode(content));
  }

  open<Name extends Table, Column extends string, Opened>(
    column: SealedColumn<Name, Column, never, Opened>,
    row: NoInfer<PrimaryKey<Name> & Record<Column, Uint8Array>>,
  ): Opened;
  open<Name extends Table, Column extends string, Opened>(
    column: SealedColumn<Name, Column, never, Opened>,
    row: NoInfer<PrimaryKey<Name> & Record<Column, Uint8Array | null>>,
  ): Opened | undefined;
  open(column: SealedColumn<Table, string, never, unknown>, row: object): unknown {
    const sealed = (row as Record<string, Uint8Array | null>)[column.column];
    return sealed ? column.decode(this.openAt(placeOf(column, row), sealed)) : undefined;
  }

  sealAt(place: string, content: Uint8Array): Buffer<ArrayBuffer> {
    const deflated = deflatedIfWorthIt(content);
    const header = Buffer.from([FORMAT, deflated ? 1 : 0, 0, 0, 0, 0]);
    header.writeUInt32BE(this.activeKeyId, 2);
    const key = this.#key(this.activeKeyId, place);
    return Buffer.concat([header, ...encrypt(key, binding(header, place), deflated ?? content)]);
  }

  openAt(place: string, sealed: Uint8Array): Buffer {
    const header = Buffer.from(sealed.subarray(0, HEADER_BYTES));
    if (header.length < HEADER_BYTES || header[0] !== FORMAT) {
      throw new Error(`Cannot open ${place}: it is damaged, or in the format of a newer release.`);
    }
    const key = this.#key(header.readUInt32BE(2), place);
    const content = decrypt(key, binding(header, place), sealed.subarray(HEADER_BYTES));
    if (!content) throw new Error(`Cannot open ${place}: it is damaged, or was sealed for another place.`);
    return header[1] ? inflateRawSync(content) : content;
  }

  #key(id: number, place: string): KeyObject {
    const key = this.#keys.byId.get(id);
    if (!key) throw new Error(`Cannot open ${place}: this server has not loaded data key ${id}.`);
    return key;
  }
}

function binding(header: Buffer, place: string): Buffer {
  return Buffer.concat([header, Buffer.from(place)]);
}

/** A sample tells archives and plans, which are compressed already, from states and logs. */
function deflatedIfWorthIt(content: Uint8Array): Buffer | undefined {
  if (content.length < COMPRESS_FROM_BYTES) return undefined;
  const sample = content.subarray(0, SAMPLE_BYTES);
  const deflated = deflate(sample);
  if (deflated.length >= sample.length * 0.9) return undefined;
  return sample.length === content.length ? deflated : deflate(content);
}

function deflate(content: Uint8Array): Buffer {
  return deflateRawSync(content, { level: constants.Z_BEST_SPEED });
}
