import { Injectable } from '@nestjs/common';
import type { Issuer, Keys, RotateSigningKey, SigningKey } from '#contracts';
import { PublishedKeys, SigningKeys } from '../../domains/identity/index.js';
import { audit, Database, PublicUrl, Settings } from '../../platform/index.js';
import { EncryptionKeys } from './encryption-keys.js';

@Injectable()
export class KeysService {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly publicUrl: PublicUrl,
    private readonly signing: SigningKeys,
    private readonly published: PublishedKeys,
    private readonly encryption: EncryptionKeys,
  ) {}

  issuer(): Issuer {
    const { organization, planTimeLimitSeconds: plan, applyTimeLimitSeconds: apply } = this.settings;
    return { url: this.publicUrl.root, organization, timeLimitSeconds: { plan, apply } };
  }

  async list(): Promise<Keys> {
    return { signing: await this.signing.list(), encryption: await this.encryption.status() };
  }

  async rotateSigning(request: Required<RotateSigningKey>, actor: string): Promise<{ signing: SigningKey[] }> {
    await this.db.$transaction(async (tx) => {
      const key = await this.signing.rotate(tx, request);
      await audit(tx, { actor, action: 'signing-key.rotated', details: { key, revoke: request.revoke } });
      await this.published.announce(tx);
    });
    await this.published.reload();
    return { signing: await this.signing.list() };
  }
}
