import { Module } from '@nestjs/common';
import { AccessModule } from './access/access.module.js';
import { AuditModule } from './audit/audit.module.js';
import { GitModule } from './git/git.module.js';
import { IdentityModule } from './identity/identity.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { OutboxModule } from './outbox/outbox.module.js';
import { RunsModule } from './runs/runs.module.js';
import { StacksModule } from './stacks/stacks.module.js';
import { StateModule } from './state/state.module.js';
import { VariableSetsModule } from './variable-sets/variable-sets.module.js';
import { WebhooksModule } from './webhooks/webhooks.module.js';
import { WorkersModule } from './workers/workers.module.js';

@Module({
  imports: [
    AccessModule,
    AuditModule,
    GitModule,
    IdentityModule,
    JobsModule,
    OperationsModule,
    OutboxModule,
    RunsModule,
    StacksModule,
    StateModule,
    VariableSetsModule,
    WebhooksModule,
    WorkersModule,
  ],
})
export class AppModule {}
