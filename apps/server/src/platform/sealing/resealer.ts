import { Injectable } from '@nestjs/common';
import type { Resealing } from '#contracts';
import { Database } from '../database/database.js';
import { Logger } from '../logger.js';
import { Sealer } from './sealer.js';
import { type SealedCell, StoredColumn } from './stored-column.js';

/** Well within the time that clients and proxies wait for an answer. */
const WORK_MS = 10_000;
const ROWS_AT_ONCE = 20_000;

/** Moves stored values to the active data key, one row at a time, so that no run waits for it. */
@Injectable()
export class Resealer {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly logger: Logger,
  ) {}

  async remaining(): Promise<number> {
    let count = 0;
    for (const column of await StoredColumn.all(this.db)) count += await column.countOlderThan(this.sealer.activeKeyId);
    return count;
  }

  async resealSome(): Promise<Resealing> {
    const deadline = Date.now() + WORK_MS;
    let resealed = 0;
    for await (const [column, cell] of this.#outdatedCells()) {
      if (await this.#reseal(column, cell)) resealed++;
      if (resealed > 0 && Date.now() > deadline) break;
    }
    return { resealed, remaining: await this.remaining() };
  }

  async *#outdatedCells(): AsyncIterable<[StoredColumn, SealedCell]> {
    for (const column of await StoredColumn.all(this.db)) {
      for (const cell of await column.olderThan(this.sealer.activeKeyId, ROWS_AT_ONCE)) yield [column, cell];
    }
  }

  /** One damaged value must not keep the others under an old key. */
  async #reseal(column: StoredColumn, cell: SealedCell): Promise<boolean> {
    const { place } = cell;
    const value = await column.read(cell);
    if (!value) return false;
    try {
      const sealed = this.sealer.sealAt(place, this.sealer.openAt(place, value.sealed));
      return await column.replace(cell, { ...value, sealed });
    } catch (err) {
      this.logger.error({ err, place }, 'Could not encrypt a value anew');
      return false;
    }
  }
}
