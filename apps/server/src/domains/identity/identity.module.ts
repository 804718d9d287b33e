import { Module } from '@nestjs/common';
import { Database, Sealer } from '../../platform/index.js';
import { PublishedKeys } from './published-keys.js';
import { RecoveryKey } from './recovery-key.js';
import { SigningKeys } from './signing-keys.js';
import { TokenGuard } from './token-guard.js';
import { TokenIssuer } from './token-issuer.js';

@Module({
  providers: [
    ...[SigningKeys, RecoveryKey].map((keys) => ({
      provide: keys,
      inject: [Database, Sealer],
      useFactory: (db: Database, sealer: Sealer) => keys.load(db, sealer),
    })),
    PublishedKeys,
    TokenGuard,
    TokenIssuer,
  ],
  exports: [PublishedKeys, RecoveryKey, SigningKeys, TokenGuard, TokenIssuer],
})
export class IdentityModule {}
