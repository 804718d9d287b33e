export { ArchiveStore, type StoredArchive } from './archive-store.js';
export { ConfigurationFiles } from './configuration-files.js';
export { ConfigurationRetention } from './configuration-retention.js';
export { ConfigurationStore, type StoredConfiguration } from './configuration-store.js';
export { ConfigurationsService, type LastApplied } from './configurations.service.js';
export { pinConfigurations } from './removed.js';
export { StackLinks } from './stack-links.js';
export { StacksModule } from './stacks.module.js';
export { StacksService } from './stacks.service.js';
