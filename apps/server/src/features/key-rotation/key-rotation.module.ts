import { Module } from '@nestjs/common';
import { IdentityModule } from '../../domains/identity/index.js';
import { EncryptionKeys } from './encryption-keys.js';
import { KeyHolders } from './key-holders.js';
import { KeysService } from './keys.service.js';

@Module({
  imports: [IdentityModule],
  providers: [EncryptionKeys, KeyHolders, KeysService],
  exports: [EncryptionKeys, KeysService],
})
export class KeyRotationModule {}
