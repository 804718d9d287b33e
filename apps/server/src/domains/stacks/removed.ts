import { ProblemError } from '#contracts';
import type { Transaction } from '../../platform/index.js';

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
}
