import type { Transaction } from '../database/database.js';
import { newId } from '../database/new-id.js';
import type { Prisma } from '../database/rows.js';

/** The actor of what the server does by itself. */
export const SYSTEM = 'stackd';

export interface AuditEntry {
  actor: string;
  action: `${string}.${string}`;
  stack?: string;
  /** Stored as it is, for ever, so it must hold no secret. */
  details: Prisma.InputJsonObject;
}

/** Appends to the audit log. Given the transaction of the change itself, it stores both or neither. */
export async function audit(tx: Transaction, ...entries: AuditEntry[]): Promise<void> {
  await tx.auditEvent.createMany({ data: entries.map((each) => ({ id: newId('event'), ...each })) });
}
