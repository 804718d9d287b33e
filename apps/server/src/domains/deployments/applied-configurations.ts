import { Injectable } from '@nestjs/common';
import type { Dependency } from '#runs';
import type { AppliedConfigurationRow, Transaction } from '../../platform/index.js';

type Application = Pick<AppliedConfigurationRow, 'deploymentId' | 'contentKey' | 'configurationId' | 'runId'>;

/** What each deployment has applied in full: where a rollback leads, and what `depends_on` asks about. */
@Injectable()
export class AppliedConfigurations {
  /** A rollback also withdraws all that was applied after its target, so that a second one goes further back. */
  async record(tx: Transaction, application: Application, { isRollback }: { isRollback: boolean }): Promise<void> {
    const { deploymentId, contentKey, runId } = application;
    const earlier = await this.find(tx, deploymentId, contentKey);
    if (earlier?.runId === runId) return;
    if (earlier && isRollback) {
      const where = { deploymentId, sequence: { gt: earlier.sequence } };
      await tx.appliedConfiguration.updateMany({ where, data: { rolledBack: true } });
    }
    if (earlier) await tx.appliedConfiguration.deleteMany({ where: { sequence: earlier.sequence } });
    await tx.appliedConfiguration.createMany({ data: application });
  }

  find(tx: Transaction, deploymentId: string, contentKey: string): Promise<AppliedConfigurationRow | null> {
    return tx.appliedConfiguration.findUnique({ where: { deploymentId_contentKey: { deploymentId, contentKey } } });
  }

  /** The newest that was not rolled back, and the one before it. */
  lastTwo(tx: Transaction, deploymentId: string): Promise<AppliedConfigurationRow[]> {
    return tx.appliedConfiguration.findMany({
      where: { deploymentId, rolledBack: false },
      orderBy: { sequence: 'desc' },
      take: 2,
    });
  }

  /** The ids of `lastTwo` of every deployment of a stack. */
  async neededForRollbacks(tx: Transaction, stackId: string): Promise<string[]> {
    const rows = await tx.$queryRaw<{ id: string }[]>`
      SELECT a."configurationId" AS id FROM "Deployment" d CROSS JOIN LATERAL (
        SELECT "configurationId" FROM "AppliedConfiguration"
        WHERE "deploymentId" = d.id AND NOT "rolledBack" ORDER BY sequence DESC LIMIT 2
      ) a WHERE d."stackId" = ${stackId}`;
    return rows.map(({ id }) => id);
  }

  async standing(tx: Transaction, stackId: string, name: string, contentKey: string): Promise<Dependency['standing']> {
    const row = await tx.appliedConfiguration.findFirst({ where: { contentKey, deployment: { stackId, name } } });
    if (!row) return 'missing';
    return row.rolledBack ? 'rolled-back' : 'applied';
  }
}
