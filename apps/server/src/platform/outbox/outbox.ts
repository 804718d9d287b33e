import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../database/database.js';
import { Notifications } from '../database/notifications.js';
import { type OutboxTaskRow, Prisma } from '../database/rows.js';
import { Settings } from '../settings.js';

export const OUTBOX_CHANNEL = 'outbox';

export interface Reschedule {
  inMs: number;
  failures: number;
  error: string | null;
}

/** The table of calls owed to other systems. Every time in it is the database's, since servers' clocks differ. */
@Injectable()
export class Outbox {
  constructor(
    private readonly db: Database,
    private readonly notifications: Notifications,
    private readonly settings: Settings,
  ) {}

  /** Requests for one subject merge, and one that comes while the task is being done has it done once more. */
  async request(tx: Transaction, kind: string, subject: string): Promise<void> {
    await tx.$executeRaw`
      INSERT INTO "OutboxTask" (kind, subject, "dueAt") VALUES (${kind}, ${subject}, ${after(-1)})
      ON CONFLICT (kind, subject) DO UPDATE
      SET requests = "OutboxTask".requests + 1, "dueAt" = LEAST("OutboxTask"."dueAt", EXCLUDED."dueAt")`;
    await this.notifications.notify(tx, OUTBOX_CHANNEL, '');
  }

  /** How long it is until a task of each kind can be claimed. */
  waits(): Promise<{ kind: string; ms: number }[]> {
    return this.db.$queryRaw`
      SELECT kind, (extract(epoch FROM min(GREATEST("dueAt", "leaseEndsAt")) - now()) * 1000)::float8 AS ms
      FROM "OutboxTask" GROUP BY kind`;
  }

  /** The tasks that have failed and will be tried again, among those whose subject starts so. The soonest first. */
  failing(subjectPrefix: string, limit: number): Promise<OutboxTaskRow[]> {
    const where = { subject: { startsWith: subjectPrefix }, lastError: { not: null } };
    return this.db.outboxTask.findMany({ where, orderBy: { dueAt: 'asc' }, take: limit });
  }

  /** By subject. */
  async dueTimes(kind: string, subjects: string[]): Promise<Map<string, Date>> {
    const tasks = await this.db.outboxTask.findMany({ where: { kind, subject: { in: subjects } } });
    return new Map(tasks.map(({ subject, dueAt }) => [subject, dueAt]));
  }

  claim(kind: string, limit: number): Promise<OutboxTaskRow[]> {
    return this.db.$queryRaw`
      WITH due AS MATERIALIZED (
        SELECT kind, subject FROM "OutboxTask" WHERE kind = ${kind} AND GREATEST("dueAt", "leaseEndsAt") <= now()
        ORDER BY "dueAt" LIMIT ${limit} FOR UPDATE SKIP LOCKED
      )
      UPDATE "OutboxTask" task SET lease = ${randomUUID()}, "leaseEndsAt" = ${this.#leaseEnd()}
      FROM due WHERE task.kind = due.kind AND task.subject = due.subject RETURNING task.*`;
  }

  /** False if another server has taken the task over. Within a transaction, none can until it ends. */
  async renew(tx: Transaction, task: OutboxTaskRow): Promise<boolean> {
    return (await tx.$executeRaw`UPDATE "OutboxTask" SET "leaseEndsAt" = ${this.#leaseEnd()} WHERE ${held(task)}`) > 0;
  }

  /** Deletes or reschedules the task. Either way, it is due at once if it was requested meanwhile. */
  async release(task: OutboxTaskRow, reschedule: Reschedule | undefined): Promise<void> {
    const notRequested = Prisma.sql`requests = ${task.requests}`;
    if (!reschedule && (await this.db.$executeRaw`DELETE FROM "OutboxTask" WHERE ${held(task)} AND ${notRequested}`))
      return;
    const { inMs = 0, failures = 0, error = null } = reschedule ?? {};
    await this.db.$executeRaw`
      UPDATE "OutboxTask" SET lease = NULL, "leaseEndsAt" = NULL, failures = ${failures}, "lastError" = ${error},
        "dueAt" = CASE WHEN ${notRequested} THEN ${after(inMs)} ELSE ${after(-1)} END,
        requests = requests - ${error === null ? task.requests : 0}
      WHERE ${held(task)}`;
  }

  #leaseEnd(): Prisma.Sql {
    return after(this.settings.leaseSeconds * 1000);
  }
}

function held({ kind, subject, lease }: OutboxTaskRow): Prisma.Sql {
  return Prisma.sql`kind = ${kind} AND subject = ${subject} AND lease = ${lease}`;
}

/** The columns round to the millisecond, so "at once" is -1. */
function after(ms: number): Prisma.Sql {
  return Prisma.sql`clock_timestamp() + ${ms}::float8 * interval '1 millisecond'`;
}
