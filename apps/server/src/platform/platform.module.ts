import { type DynamicModule, Global, Module } from '@nestjs/common';
import { AddressPolicy } from '#network';
import { JobQueue } from '#queue';
import { AuditLog } from './audit/audit-log.js';
import { Database } from './database/database.js';
import { Notifications } from './database/notifications.js';
import { IdempotentRequests } from './http/idempotent-requests.js';
import { PublicUrl } from './http/public-url.js';
import { Logger } from './logger.js';
import { Metrics } from './metrics.js';
import { OutboxRunner } from './outbox/outbox-runner.js';
import { Outbox } from './outbox/outbox.js';
import { Periodic } from './periodic.js';
import { Readiness } from './readiness.js';
import { Resealer } from './sealing/resealer.js';
import { Sealer } from './sealing/sealer.js';
import { Settings } from './settings.js';

/** Opened before the application starts, and closed after it has stopped. */
export interface Platform {
  settings: Settings;
  logger: Logger;
  database: Database;
  sealer: Sealer;
  notifications: Notifications;
  queue: JobQueue;
}

const SERVICES = [
  AuditLog,
  IdempotentRequests,
  Metrics,
  Outbox,
  OutboxRunner,
  Periodic,
  PublicUrl,
  Readiness,
  Resealer,
];

/** The only global module. Every other names what it imports. */
@Global()
@Module({})
export class PlatformModule {
  static of({ settings, logger, database, sealer, notifications, queue }: Platform): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Logger, useValue: logger },
      { provide: Database, useValue: database },
      { provide: Sealer, useValue: sealer },
      { provide: Notifications, useValue: notifications },
      { provide: JobQueue, useValue: queue },
      { provide: AddressPolicy, useValue: new AddressPolicy(settings.network) },
      ...SERVICES,
    ];
    return { module: PlatformModule, providers, exports: providers };
  }
}
