import { Controller, Get, Query } from '@nestjs/common';
import { AuditEvent, AuditQuery, pageOf, type Page } from '#contracts';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { Returns } from '../http/returns.js';
import { AuditLog } from './audit-log.js';

@Controller('v1/audit')
export class AuditController {
  constructor(private readonly log: AuditLog) {}

  @Get()
  @Requires('admin', 'any-stack')
  @Returns(pageOf(AuditEvent))
  list(@CurrentCaller() caller: Caller, @Query({ schema: AuditQuery }) query: AuditQuery): Promise<Page<AuditEvent>> {
    return this.log.list(caller, query);
  }
}
