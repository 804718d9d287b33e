import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { ProblemError } from '#contracts';
import { type Packed, piecesOf, type Spool } from '#sources';
import { Database, lockName, newId, sealedColumn, Sealer, type Transaction } from '../../platform/index.js';

const SLICE_BYTES = 2 ** 20;

export interface StoredArchive extends AsyncIterable<Uint8Array> {
  readonly size: number;
}

const DIGEST = sealedColumn('Archive', 'digest').json<string>();
const WHOLE = sealedColumn('Archive', 'content').bytes();
const CHUNK = sealedColumn('ArchiveChunk', 'content').bytes();

/** Uploads and frozen remote sources, each a .tar.gz. They are sealed in chunks, so none is ever in memory whole. */
@Injectable()
export class ArchiveStore {
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  /** Gives the id of the stack's archive with this digest, storing it if need be. Hold `lockArchives` meanwhile. */
  async write(tx: Transaction, stackId: string, content: Spool, digest: string): Promise<string> {
    const { size } = content;
    // A digest would confirm a guess at the content, so it is sealed, and the size finds the few to compare.
    const alike = await tx.archive.findMany({ where: { stackId, size }, select: { id: true, digest: true } });
    const same = alike.find((row) => this.sealer.open(DIGEST, row) === digest);
    if (same) return same.id;

    const id = newId('archive');
    await tx.archive.createMany({ data: { id, stackId, size, digest: this.sealer.seal(DIGEST, { id }, digest) } });
    await this.#writeChunks(tx, id, content);
    return id;
  }

  async open(id: string): Promise<StoredArchive> {
    const row = await this.db.archive.findUnique({ where: { id }, select: { size: true } });
    if (!row) throw noArchive(id);
    const size = row.size ?? (await this.#oneAtATime(() => this.#splitIntoChunks(id)));
    return { size, [Symbol.asyncIterator]: () => this.#chunks(id, size) };
  }

  async removeAllBut(tx: Transaction, stackId: string, kept: readonly string[]): Promise<void> {
    await tx.$executeRaw`DELETE FROM "Archive" WHERE "stackId" = ${stackId} AND id NOT IN (SELECT unnest(${kept}::text[]))`;
  }

  async *#chunks(archiveId: string, size: number): AsyncIterator<Uint8Array> {
    for (let position = 0; position < size;) {
      const row = await this.db.archiveChunk.findUnique({ where: { archiveId_position: { archiveId, position } } });
      if (!row) throw noArchive(archiveId);
      const chunk = this.sealer.open(CHUNK, row);
      position += chunk.length;
      yield chunk;
    }
  }

  async #writeChunks(tx: Transaction, archiveId: string, packed: Packed): Promise<void> {
    let position = 0;
    for await (const piece of piecesOf(packed)) {
      const content = this.sealer.seal(CHUNK, { archiveId, position }, piece);
      // The query builder would make several more copies of the content.
      await tx.$executeRaw`
        INSERT INTO "ArchiveChunk" ("archiveId", position, content) VALUES (${archiveId}, ${position}, ${content})`;
      position += piece.length;
    }
  }

  /** Release 0.1.0 sealed an archive as one value. No migration can split that, since it takes the key. Gives the size. */
  #splitIntoChunks(id: string): Promise<number> {
    return this.db.$transaction(async (tx) => {
      const [row] = await tx.$queryRaw<{ size: number | null; sealedBytes: number }[]>`
        SELECT size, length(content) AS "sealedBytes" FROM "Archive" WHERE id = ${id} FOR UPDATE`;
      if (!row) throw noArchive(id);
      if (row.size !== null) return row.size;

      // Read at once, its copies as text would take several times its size.
      const sealed = Buffer.alloc(row.sealedBytes);
      for (let start = 0; start < sealed.length; start += SLICE_BYTES) {
        const [{ slice }] = await tx.$queryRaw<[{ slice: Uint8Array }]>`
          SELECT substring(content FROM ${start + 1}::int FOR ${SLICE_BYTES}::int) AS slice FROM "Archive" WHERE id = ${id}`;
        sealed.set(slice, start);
      }
      const content = this.sealer.open(WHOLE, { id, content: sealed });
      await this.#writeChunks(tx, id, content);
      await tx.archive.updateMany({ where: { id }, data: { size: content.length, content: null } });
      return content.length;
    });
  }
}

/** Keeps a stack's uploads and its retention apart, until the transaction ends. */
export function lockArchives(tx: Transaction, stackId: string): Promise<void> {
  return lockName(tx, `archives ${stackId}`);
}

function noArchive(id: string): ProblemError {
  return new ProblemError('not_found', `There is no archive ${id}.`);
}
