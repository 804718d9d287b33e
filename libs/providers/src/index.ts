export { linkProviders } from './link.js';
export { type ProvidedProvider, ProviderStore } from './provider-store.js';
export { ProviderTrustError } from './trust-error.js';
export { type LockResult, writeLockFile } from './write-lock-file.js';
export { Gateway, type ServedProvider } from './gateway/gateway.js';
export { SchemaCache } from './gateway/schema-cache.js';
export { SocketFolder } from './gateway/socket-folder.js';
export { TypesInUse } from './gateway/types-in-use.js';
