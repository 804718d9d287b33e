import { Module } from '@nestjs/common';
import { WorkersModule } from '../workers/index.js';
import { ArchiveStore } from './archive-store.js';
import { ConfigurationFiles } from './configuration-files.js';
import { ConfigurationRetention } from './configuration-retention.js';
import { ConfigurationStore } from './configuration-store.js';
import { ConfigurationsService } from './configurations.service.js';
import { LikelyEngine } from './likely-engine.js';
import { SourceManifests } from './source-manifests.js';
import { StackDeletion } from './stack-deletion.js';
import { StackLinks } from './stack-links.js';
import { StacksService } from './stacks.service.js';

@Module({
  imports: [WorkersModule],
  providers: [
    ArchiveStore,
    ConfigurationFiles,
    ConfigurationRetention,
    ConfigurationsService,
    ConfigurationStore,
    LikelyEngine,
    SourceManifests,
    StackDeletion,
    StackLinks,
    StacksService,
  ],
  exports: [
    ArchiveStore,
    ConfigurationFiles,
    ConfigurationRetention,
    ConfigurationsService,
    ConfigurationStore,
    SourceManifests,
    StackDeletion,
    StackLinks,
    StacksService,
  ],
})
export class StacksModule {}
