import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { Database, type Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

/** Uploads and frozen remote sources, each a .tar.gz. */
@Injectable()
export class ArchiveStore {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  async write(tx: Transaction, { id, stackId }: { id: string; stackId: string }, bytes: Uint8Array): Promise<void> {
    await tx.archive.createMany({ data: { id, stackId, content: this.sealer.seal(placeOf(id), bytes) } });
  }

  async read(id: string): Promise<Uint8Array> {
    const row = await this.db.archive.findUnique({ where: { id } });
    if (!row) throw new ProblemError('not_found', `There is no archive ${id}.`);
    return this.sealer.open(placeOf(id), row.content);
  }
}

function placeOf(id: string): string {
  return `Archive.content:${id}`;
}
