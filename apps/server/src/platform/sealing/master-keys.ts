import { createHash, createSecretKey, type KeyObject } from 'node:crypto';
import { decrypt, encrypt } from './aes-gcm.js';

export interface WrappedKey {
  id: number;
  wrapped: Uint8Array<ArrayBuffer>;
  masterKey: string;
}

/** The keys of the `encryptionKey` setting. The first wraps data keys, and any of them unwraps. */
export class MasterKeys {
  /** Of the first key. */
  readonly fingerprint: string;
  readonly #first: KeyObject;
  readonly #byFingerprint: ReadonlyMap<string, KeyObject>;

  constructor(setting: string) {
    const [first = '', ...others] = setting.split(',');
    this.fingerprint = fingerprintOf(first);
    this.#first = createSecretKey(first, 'base64');
    this.#byFingerprint = new Map(
      [first, ...others].map((key) => [fingerprintOf(key), createSecretKey(key, 'base64')]),
    );
  }

  get fingerprints(): string[] {
    return [...this.#byFingerprint.keys()];
  }

  wrap(id: number, key: KeyObject): WrappedKey {
    return { id, masterKey: this.fingerprint, wrapped: Buffer.concat(encrypt(this.#first, placeOf(id), key.export())) };
  }

  unwrap({ id, wrapped, masterKey }: WrappedKey): KeyObject {
    const master = this.#byFingerprint.get(masterKey);
    if (!master) {
      throw new Error(
        `The encryption key does not open this database, which needs the key with the fingerprint ${masterKey}. ` +
          `This server was given ${this.fingerprints.join(' and ')}. To change keys, give both, the new one first and ` +
          'a comma between them, then run "stackd keys rotate encryption".',
      );
    }
    const key = decrypt(master, placeOf(id), wrapped);
    if (!key) throw new Error(`Data key ${id} is damaged. Restore the table DataKey from a backup.`);
    return createSecretKey(key);
  }
}

/** Of the text, not the bytes, so that `sha256sum` can tell which key is which. */
function fingerprintOf(base64: string): string {
  return createHash('sha256').update(base64).digest('hex').slice(0, 12);
}

function placeOf(id: number): Buffer {
  return Buffer.from(`DataKey.wrapped:${id}`);
}
