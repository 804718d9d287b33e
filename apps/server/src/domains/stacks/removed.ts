import { ProblemError } from '#contracts';
import type { Transaction } from '../../platform/index.js';
import { lockArchives } from './archive-store.js';

interface Removable {
  id: string;
  removedAt: Date | null;
}

export function refuseIfRemoved({ id, removedAt }: Removable): void {
  if (!removedAt) return;
  throw new ProblemError(
    'configuration_removed',
    `The files of configuration ${id} were removed on ${removedAt.toISOString().slice(0, 10)}, ` +
      'since no deployment or recent run needed them. To use them again, upload them again.',
  );
}

/** Keeps retention away from these configurations until the transaction ends. Throws if it came first. */
export async function pinConfigurations(tx: Transaction, ids: readonly string[]): Promise<void> {
  const rows = await tx.$queryRaw<Removable[]>`
    SELECT id, "removedAt" FROM "Configuration" WHERE id = ANY(${ids}) FOR SHARE`;
  for (const row of rows) refuseIfRemoved(row);
  if (rows.length < new Set(ids).size) throw new ProblemError('not_found', 'The stack was deleted just now.');
}

/** Keeps every upload and every start of a run out of the stack until the transaction ends. */
export async function lockConfigurations(tx: Transaction, stackId: string): Promise<void> {
  await lockArchives(tx, stackId);
  await tx.$executeRaw`SELECT 1 FROM "Configuration" WHERE "stackId" = ${stackId} ORDER BY id FOR UPDATE`;
}
