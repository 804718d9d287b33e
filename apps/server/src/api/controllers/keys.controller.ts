import { Body, Controller, Get, Post } from '@nestjs/common';
import { EncryptionStatus, Issuer, Keys, Resealing, RotateSigningKey, SigningKeys } from '#contracts';
import { EncryptionKeys, KeysService } from '../../features/key-rotation/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Resealer, Returns } from '../../platform/index.js';

@Controller('v1')
export class KeysController {
  constructor(
    private readonly keys: KeysService,
    private readonly encryption: EncryptionKeys,
    private readonly resealer: Resealer,
  ) {}

  @Get('issuer')
  @Requires('read', 'any-stack')
  @Returns(Issuer)
  issuer(): Issuer {
    return this.keys.issuer();
  }

  @Get('keys')
  @Requires('admin')
  @Returns(Keys)
  list(): Promise<Keys> {
    return this.keys.list();
  }

  @Post('keys/signing/rotate')
  @Requires('admin')
  @Idempotent()
  @Returns(SigningKeys)
  rotateSigning(
    @Body({ schema: RotateSigningKey }) request: Required<RotateSigningKey>,
    @CurrentCaller() caller: Caller,
  ): Promise<SigningKeys> {
    return this.keys.rotateSigning(request, caller.actor);
  }

  @Post('keys/encryption/rotate')
  @Requires('admin')
  @Idempotent()
  @Returns(EncryptionStatus)
  rotateEncryption(@CurrentCaller() caller: Caller): Promise<EncryptionStatus> {
    return this.encryption.rotate(caller.actor);
  }

  @Post('keys/encryption/reseal')
  @Requires('admin')
  @Returns(Resealing)
  reseal(): Promise<Resealing> {
    return this.resealer.resealSome();
  }
}
