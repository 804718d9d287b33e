import { Injectable } from '@nestjs/common';
import { AuditEvent, type AuditQuery, type Page } from '#contracts';
import { Database } from '../database/database.js';
import type { Caller } from '../http/caller.js';
import { pageArguments, toPage } from '../http/paging.js';

@Injectable()
export class AuditLog {
  constructor(private readonly db: Database) {}

  /** Newest first. The admin of some stacks sees the events of those alone. */
  async list(caller: Caller, query: AuditQuery): Promise<Page<AuditEvent>> {
    const { stack, actor, action, since } = query;
    const page = pageArguments(query, 'desc');
    const where = {
      ...page.where,
      actor,
      action,
      stack: { equals: stack, in: caller.stacksWith('admin') },
      at: { gte: since && new Date(since) },
    };
    const rows = await this.db.auditEvent.findMany({ ...page, where });
    return toPage(rows, query, (row) => AuditEvent.parse({ ...row, at: row.at.toISOString() }));
  }
}
