export { linkProviders } from './link.js';
export { type ProvidedProvider, ProviderStore } from './provider-store.js';
export { ProviderTrustError } from './trust-error.js';
export { type LockResult, writeLockFile } from './write-lock-file.js';
