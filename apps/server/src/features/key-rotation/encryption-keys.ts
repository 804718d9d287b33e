import { Injectable } from '@nestjs/common';
import { type EncryptionStatus, ProblemError } from '#contracts';
import { RecoveryKey } from '../../domains/identity/index.js';
import {
  activateDataKey,
  activeDataKey,
  audit,
  Database,
  MasterKeys,
  renewDataKeys,
  Resealer,
  Settings,
} from '../../platform/index.js';
import { KeyHolders } from './key-holders.js';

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
    const active = await activeDataKey(this.db);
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
    await activateDataKey(this.db, id);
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
