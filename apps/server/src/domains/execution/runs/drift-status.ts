import type { DriftStatus } from '#contracts';
import type { Prisma, Transaction } from '../../../platform/index.js';
import { NOT_PARTIAL } from '../store/run-store.js';

/** By deployment. It is read off the runs, so there is no second record that could disagree with them. */
export async function driftStatuses(tx: Transaction, deploymentIds: string[]): Promise<Map<string, DriftStatus>> {
  const newest = async (where: Prisma.RunWhereInput): Promise<Map<string, string>> => {
    const groups = await tx.run.groupBy({
      by: ['deploymentId'],
      where: { ...where, deploymentId: { in: deploymentIds } },
      _max: { id: true },
    });
    return new Map(groups.map(({ deploymentId, _max }) => [deploymentId, _max.id ?? '']));
  };
  const checkIds = await newest({ kind: 'drift', status: { in: ['planned', 'failed'] } });
  const appliedIds = await newest({ kind: { not: 'push' }, status: 'applied', ...NOT_PARTIAL });
  const destroyIds = await newest({ destroy: true, status: 'applied', ...NOT_PARTIAL });
  const current = [...checkIds].filter(([deploymentId, id]) => id > (destroyIds.get(deploymentId) ?? ''));
  const checks = await tx.run.findMany({
    where: { id: { in: current.map(([, id]) => id) } },
    select: { id: true, deploymentId: true, status: true, drifted: true, createdAt: true, finishedAt: true },
  });
  return new Map(
    checks.map(({ id, deploymentId, status, drifted, createdAt, finishedAt }): [string, DriftStatus] => {
      const found = (appliedIds.get(deploymentId) ?? '') > id ? 'resolved' : 'drifted';
      return [
        deploymentId,
        {
          runId: id,
          checkedAt: (finishedAt ?? createdAt).toISOString(),
          status: status === 'failed' ? 'failed' : drifted ? found : 'none',
        },
      ];
    }),
  );
}
