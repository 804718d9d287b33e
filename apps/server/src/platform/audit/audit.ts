import type { Statements } from '../database/direct.js';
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
export async function audit(tx: Statements, ...entries: AuditEntry[]): Promise<void> {
  for (const { actor, action, stack, details } of entries) {
    await tx.$executeRaw`
      INSERT INTO "AuditEvent" (id, actor, action, stack, details)
      VALUES (${newId('event')}, ${actor}, ${action}, ${stack ?? null}, ${JSON.stringify(details)}::jsonb)`;
  }
}
