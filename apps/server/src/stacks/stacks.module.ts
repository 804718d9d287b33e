import { Global, Module } from '@nestjs/common';
import { ArchiveStore } from './archive-store.js';
import { ConfigurationFiles } from './configuration-files.js';
import { ConfigurationRetention } from './configuration-retention.js';
import { ConfigurationStore } from './configuration-store.js';
import { ConfigurationsController } from './configurations.controller.js';
import { ConfigurationsService } from './configurations.service.js';
import { StacksController } from './stacks.controller.js';
import { StacksService } from './stacks.service.js';

@Global()
@Module({
  controllers: [StacksController, ConfigurationsController],
  providers: [
    StacksService,
    ConfigurationsService,
    ConfigurationStore,
    ConfigurationFiles,
    ConfigurationRetention,
    ArchiveStore,
  ],
  exports: [ConfigurationRetention, StacksService, ConfigurationsService, ConfigurationStore, ArchiveStore],
})
export class StacksModule {}
