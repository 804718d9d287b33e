import { Controller, Get, Query } from '@nestjs/common';
import { AuditEvent, AuditQuery, type Page, pageOf } from '#contracts';
import { AuditLog, type Caller, CurrentCaller, Requires, Returns } from '../../platform/index.js';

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
