import { Injectable } from '@nestjs/common';
import { ProblemError, type EncryptionStatus } from '#contracts';
import { audit } from '../audit/audit.js';
import { Database } from '../database/database.js';
import { RecoveryKey } from '../identity/recovery-key.js';
import { Settings } from '../settings.js';
import { renewDataKeys } from './data-keys.js';
import { KeyHolders } from './key-holders.js';
import { MasterKeys } from './master-keys.js';
import { Resealer } from './resealer.js';

@Injectable()
export class EncryptionKeys {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly holders: KeyHolders,
    private readonly recoveryKey: RecoveryKey,
    private readonly resealer: Resealer,
  ) {}

  async status(): Promise<EncryptionStatus> {
    const active = await this.db.dataKey.findFirstOrThrow({ where: { active: true }, orderBy: { id: 'desc' } });
    return {
      masterKey: active.masterKey,
      dataKey: active.id,
      rotatedAt: active.createdAt.toISOString(),
      remaining: await this.resealer.remaining(),
      servers: (await this.holders.running()).map(({ name, masterKeys }) => ({ name, masterKeys })),
    };
  }

  /**
   * Whoever had the old master key and a copy of the database has the old data keys and the recovery key too, so
   * wrapping them anew is not enough: both are replaced.
   */
  async rotate(actor: string): Promise<EncryptionStatus> {
    const masterKeys = new MasterKeys(this.settings.encryptionKey);
    await this.#checkServersAgree(masterKeys.fingerprint);
    const id = await this.db.$transaction(async (tx) => {
      const dataKey = await renewDataKeys(tx, masterKeys);
      const details = { masterKey: masterKeys.fingerprint, dataKey };
      await audit(tx, { actor, action: 'encryption-key.rotated', details });
      return dataKey;
    });
    await this.holders.announceUntil(({ opensUpTo }) => opensUpTo >= id);
    await this.db.dataKey.update({ where: { id }, data: { active: true } });
    await this.holders.announceUntil(({ sealsWith }) => sealsWith >= id);
    await this.recoveryKey.rotate();
    await this.holders.announce();
    return this.status();
  }

  async #checkServersAgree(fingerprint: string): Promise<void> {
    const servers = await this.holders.running();
    if (servers.every(({ masterKeys }) => masterKeys[0] === fingerprint)) return;
    const held = servers.map(({ name, masterKeys }) => `${name} has ${masterKeys.join(',')}`).join('; ');
    throw new ProblemError(
      'keys_differ',
      `The servers do not all have the same encryption key first: ${held}. Nothing was changed. ` +
        'Restart each with the new key before the old one, then try again.',
    );
  }
}
