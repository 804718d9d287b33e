import { Injectable } from '@nestjs/common';
import { AuditEvent, type AuditQuery, type Page } from '#contracts';
import { Database, type Transaction } from '../database/database.js';
import type { Prisma } from '../database/rows.js';
import type { Caller, Reach } from '../http/caller.js';
import { pageArguments, toPage } from '../http/paging.js';

@Injectable()
export class AuditLog {
  constructor(private readonly db: Database) {}

  /** Newest first. The admin of some stacks or deployments sees the events of those alone. */
  async list(caller: Caller, query: AuditQuery): Promise<Page<AuditEvent>> {
    const { stack, actor, action, since, before } = query;
    const page = pageArguments(query, 'desc');
    const where = {
      ...page.where,
      actor,
      action,
      stack,
      OR: caller.reachOf('admin')?.map(eventsWithin),
      NOT: caller.may('admin') ? undefined : await this.#ofDeletedStacks(),
      at: { gte: since && new Date(since), lt: before && new Date(before) },
    };
    const rows = await this.db.auditEvent.findMany({ ...page, where });
    return toPage(rows, query, (row) => AuditEvent.parse({ ...row, at: row.at.toISOString() }));
  }

  latest(tx: Transaction, stack: string, action: string): Promise<{ at: Date; actor: string } | null> {
    return tx.auditEvent.findFirst({ where: { stack, action }, orderBy: { id: 'desc' } });
  }

  /** They are no business of whoever gets the name next. */
  async #ofDeletedStacks(): Promise<Prisma.AuditEventWhereInput[]> {
    const deletions = await this.db.auditEvent.findMany({
      where: { action: 'stack.deleted' },
      select: { id: true, stack: true },
    });
    return deletions.map(({ id, stack }) => ({ stack, id: { lte: id } }));
  }
}

function eventsWithin({ stacks, deployments }: Reach): Prisma.AuditEventWhereInput {
  return {
    stack: { in: stacks, not: null },
    OR: deployments?.map((name) => ({ details: { path: ['deployment'], equals: name } })),
  };
}
