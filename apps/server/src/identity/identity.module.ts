import { Global, Module } from '@nestjs/common';
import { DiscoveryController } from './discovery.controller.js';
import { KeyPairs } from './key-pairs.js';
import { RecoveryKey } from './recovery-key.js';
import { SigningKeys } from './signing-keys.js';
import { TokenGuard } from './token-guard.js';
import { TokenIssuer } from './token-issuer.js';

@Global()
@Module({
  controllers: [DiscoveryController],
  providers: [
    KeyPairs,
    { provide: SigningKeys, inject: [KeyPairs], useFactory: (keyPairs: KeyPairs) => SigningKeys.load(keyPairs) },
    { provide: RecoveryKey, inject: [KeyPairs], useFactory: (keyPairs: KeyPairs) => RecoveryKey.load(keyPairs) },
    TokenIssuer,
    TokenGuard,
  ],
  exports: [TokenIssuer, TokenGuard, RecoveryKey],
})
export class IdentityModule {}
