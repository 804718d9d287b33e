export { Claims } from './claims.js';
export { IdentityModule } from './identity.module.js';
export { PublishedKeys } from './published-keys.js';
export { RecoveryKey } from './recovery-key.js';
export { SIGNING_ALGORITHM } from './signing-jwk.js';
export { SigningKeys } from './signing-keys.js';
export { TokenGuard } from './token-guard.js';
export { TokenIssuer } from './token-issuer.js';
