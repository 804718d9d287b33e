import type { Transaction } from '../database/database.js';
import type { Prisma } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';

/** The actor of what the server does by itself. */
export const SYSTEM = 'stackd';

export interface Happening {
  actor: string;
  action: `${string}.${string}`;
  stack?: string;
  /** Stored as it is, for ever, so it must hold no secret. */
  details: Prisma.InputJsonObject;
}

/** Appends to the audit log. Given the transaction of the change itself, it stores both or neither. */
export async function audit(tx: Transaction, ...happenings: Happening[]): Promise<void> {
  await tx.auditEvent.createMany({ data: happenings.map((each) => ({ id: newId('event'), ...each })) });
}
