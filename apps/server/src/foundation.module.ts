import { Global, Module, type DynamicModule } from '@nestjs/common';
import { JobQueue } from '#queue';
import { Database } from './database/database.js';
import { Notifications } from './database/notifications.js';
import { Sealer } from './encryption/sealer.js';
import { IdempotentRequests } from './http/idempotent-requests.js';
import { Logger } from './logger.js';
import { Settings } from './settings.js';
import { AddressPolicy } from '#network';

/** Opened before the application starts, and closed after it has stopped. */
export interface Foundation {
  settings: Settings;
  logger: Logger;
  database: Database;
  sealer: Sealer;
  notifications: Notifications;
  queue: JobQueue;
}

@Global()
@Module({})
export class FoundationModule {
  static of({ settings, logger, database, sealer, notifications, queue }: Foundation): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Logger, useValue: logger },
      { provide: Database, useValue: database },
      { provide: Sealer, useValue: sealer },
      { provide: Notifications, useValue: notifications },
      { provide: JobQueue, useValue: queue },
      { provide: AddressPolicy, useValue: new AddressPolicy(settings.network) },
      IdempotentRequests,
    ];
    return { module: FoundationModule, providers, exports: providers };
  }
}
