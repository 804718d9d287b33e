import { Injectable } from '@nestjs/common';
import { Database, Prisma, type Transaction } from '../../platform/index.js';
import { ArchiveStore, lockArchives } from './archive-store.js';
import { ConfigurationStore } from './configuration-store.js';

const CONFIGURATIONS_AT_ONCE = 50;

/** Removes the files of old configurations that nothing needs any more. */
@Injectable()
export class ConfigurationRetention {
  constructor(
    private readonly db: Database,
    private readonly configurations: ConfigurationStore,
    private readonly archives: ArchiveStore,
  ) {}

  async stacksToSweep(cutoff: Date): Promise<string[]> {
    const rows = await this.db.$queryRaw<{ stackId: string }[]>`
      SELECT DISTINCT "stackId" FROM "Configuration" c WHERE ${isUnneeded(cutoff, [])}`;
    return rows.map(({ stackId }) => stackId);
  }

  /** Gives the number of configurations that it removed. `inUse` gives the ids of those that must stay. */
  removeSome(stackId: string, cutoff: Date, inUse: (tx: Transaction) => Promise<string[]>): Promise<number> {
    return this.db.$transaction(async (tx) => {
      await lockArchives(tx, stackId);
      // One that is locked has a run starting: see `pinConfigurations`.
      const rows = await tx.$queryRaw<{ id: string }[]>`
        SELECT id FROM "Configuration" c WHERE "stackId" = ${stackId} AND ${isUnneeded(cutoff, await inUse(tx))}
        LIMIT ${CONFIGURATIONS_AT_ONCE} FOR UPDATE SKIP LOCKED`;
      if (rows.length === 0) return 0;
      // Asked again, since only a new statement sees a run that was started just before the locks were taken.
      const removed = await tx.$executeRaw`
        UPDATE "Configuration" c SET "removedAt" = now()
        WHERE id = ANY(${rows.map(({ id }) => id)}) AND ${isUnneeded(cutoff, await inUse(tx))}`;
      if (removed > 0) await this.archives.removeAllBut(tx, stackId, await this.#neededArchives(tx, stackId));
      return removed;
    });
  }

  async #neededArchives(tx: Transaction, stackId: string): Promise<string[]> {
    const kept = await tx.configuration.findMany({
      where: { stackId, removedAt: null },
      select: { id: true, archiveId: true, packages: true },
    });
    const users = kept.flatMap((row) => [row, ...this.configurations.remoteSourcesOf(row)]);
    return [...new Set(users.map(({ archiveId }) => archiveId))];
  }
}

/** The last condition keeps what `state push` takes for a deployment that was never applied. */
function isUnneeded(cutoff: Date, inUse: string[]): Prisma.Sql {
  return Prisma.sql`c."removedAt" IS NULL AND c."createdAt" < ${cutoff} AND c.id <> ALL(${inUse}::text[])
    AND (c.speculative OR EXISTS (
      SELECT FROM "Configuration" newer WHERE newer."stackId" = c."stackId" AND NOT newer.speculative AND newer.id > c.id
        AND (newer."authorDeployments" = '{}' OR newer."authorDeployments" = c."authorDeployments")))`;
}
