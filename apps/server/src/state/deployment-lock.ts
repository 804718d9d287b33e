import type { Transaction } from '../database/database.js';
import type { Deployment } from '../database/generated/client.js';

/** Held until the transaction ends, by whatever changes a deployment's runs or states. */
export async function lockDeployment(tx: Transaction, id: string): Promise<void> {
  // The weaker of the two update locks, which still lets new runs refer to the row.
  await tx.$queryRaw`SELECT 1 FROM "Deployment" WHERE id = ${id} FOR NO KEY UPDATE`;
}

/** As `lockDeployment`, and gives the row as it is once locked. */
export async function lockedDeployment(tx: Transaction, id: string): Promise<Deployment> {
  const [row] = await tx.$queryRaw<Deployment[]>`SELECT * FROM "Deployment" WHERE id = ${id} FOR NO KEY UPDATE`;
  if (!row) throw new Error(`Deployment ${id} is gone`);
  return row;
}
