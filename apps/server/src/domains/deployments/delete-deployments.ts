import type { Transaction } from '../../platform/index.js';

/** With every version of their states. Their runs go first. */
export async function deleteDeployments(tx: Transaction, ids: string[]): Promise<void> {
  const ofDeployments = { deploymentId: { in: ids } };
  await tx.stateVersion.deleteMany({ where: { instance: ofDeployments } });
  await tx.componentInstance.deleteMany({ where: ofDeployments });
  await tx.deployment.deleteMany({ where: { id: { in: ids } } });
}
