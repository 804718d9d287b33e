import { Global, Module } from '@nestjs/common';
import { Database } from '../database/database.js';
import { EncryptionKeys } from '../encryption/encryption-keys.js';
import { KeyHolders } from '../encryption/key-holders.js';
import { Resealer } from '../encryption/resealer.js';
import { Sealer } from '../encryption/sealer.js';
import { DiscoveryController } from './discovery.controller.js';
import { KeysController } from './keys.controller.js';
import { KeysService } from './keys.service.js';
import { RecoveryKey } from './recovery-key.js';
import { SigningKeys } from './signing-keys.js';
import { TokenGuard } from './token-guard.js';
import { TokenIssuer } from './token-issuer.js';
import { PublishedKeys } from './published-keys.js';

@Global()
@Module({
  controllers: [DiscoveryController, KeysController],
  providers: [
    ...[SigningKeys, RecoveryKey].map((keys) => ({
      provide: keys,
      inject: [Database, Sealer],
      useFactory: (db: Database, sealer: Sealer) => keys.load(db, sealer),
    })),
    EncryptionKeys,
    KeyHolders,
    KeysService,
    PublishedKeys,
    Resealer,
    TokenIssuer,
    TokenGuard,
  ],
  exports: [TokenIssuer, TokenGuard, RecoveryKey],
})
export class IdentityModule {}
