import type { Transaction } from '../database/database.js';

/** Held until the transaction ends, by whatever changes a deployment's runs or states. */
export async function lockDeployment(tx: Transaction, id: string): Promise<void> {
  // The weaker of the two update locks, which still lets new runs refer to the row.
  await tx.$queryRaw`SELECT 1 FROM "Deployment" WHERE id = ${id} FOR NO KEY UPDATE`;
}
