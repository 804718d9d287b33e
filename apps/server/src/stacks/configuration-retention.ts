import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../database/database.js';
import { Prisma } from '../database/generated/client.js';
import { Settings } from '../settings.js';
import { ArchiveStore, lockArchives } from './archive-store.js';
import { ConfigurationStore } from './configuration-store.js';

const CONFIGURATIONS_AT_ONCE = 50;

/** Removes the files of old configurations that nothing needs any more. */
@Injectable()
export class ConfigurationRetention {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly configurations: ConfigurationStore,
    private readonly archives: ArchiveStore,
  ) {}

  async stacksToSweep(): Promise<string[]> {
    const rows = await this.db.$queryRaw<{ stackId: string }[]>`
      SELECT DISTINCT "stackId" FROM "Configuration" c WHERE ${this.#isUnneeded}`;
    return rows.map(({ stackId }) => stackId);
  }

  /** Gives the number of configurations that it removed. */
  removeSome(stackId: string): Promise<number> {
    return this.db.$transaction(async (tx) => {
      await lockArchives(tx, stackId);
      // One that is locked has a run starting: see `pinConfigurations`.
      const rows = await tx.$queryRaw<{ id: string }[]>`
        SELECT id FROM "Configuration" c WHERE "stackId" = ${stackId} AND ${this.#isUnneeded}
        LIMIT ${CONFIGURATIONS_AT_ONCE} FOR UPDATE SKIP LOCKED`;
      // Asked again, since only a new statement sees a run that was started just before the locks were taken.
      const removed = await tx.$executeRaw`
        UPDATE "Configuration" c SET "removedAt" = now() WHERE id = ANY(${rows.map(({ id }) => id)}) AND ${this.#isUnneeded}`;
      if (removed > 0) await this.archives.removeAllBut(tx, stackId, await this.#neededArchives(tx, stackId));
      return removed;
    });
  }

  /** The last condition keeps what `state push` takes for a deployment that was never applied. */
  get #isUnneeded(): Prisma.Sql {
    const cutoff = Prisma.sql`now() - ${this.settings.logRetentionDays} * interval '1 day'`;
    return Prisma.sql`c."removedAt" IS NULL AND c."createdAt" < ${cutoff}
      AND NOT EXISTS (
        SELECT FROM "Run" r WHERE r."stackId" = c."stackId" AND r."configurationId" = c.id
          AND (r."finishedAt" IS NULL OR r."finishedAt" >= ${cutoff} OR r.id IN (SELECT "runId" FROM "Hold")))
      AND NOT EXISTS (
        SELECT FROM "Deployment" d WHERE d."stackId" = c."stackId"
          AND c.id IN (d."configurationId", d."attemptedConfigurationId"))
      AND (c.speculative OR EXISTS (
        SELECT FROM "Configuration" newer WHERE newer."stackId" = c."stackId" AND NOT newer.speculative AND newer.id > c.id))`;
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
