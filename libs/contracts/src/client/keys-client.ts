import { EncryptionStatus, Issuer, Keys, Resealing, SigningKeys, type RotateSigningKey } from '../keys.js';
import type { Api } from './api.js';

export class KeysClient {
  constructor(private readonly api: Api) {}

  issuer(): Promise<Issuer> {
    return this.api.json(Issuer, { path: ['issuer'] });
  }

  list(): Promise<Keys> {
    return this.api.json(Keys, { path: ['keys'] });
  }

  rotateSigning(json: RotateSigningKey): Promise<SigningKeys> {
    return this.api.json(SigningKeys, { method: 'POST', path: ['keys', 'signing', 'rotate'], json });
  }

  rotateEncryption(): Promise<EncryptionStatus> {
    return this.api.json(EncryptionStatus, { method: 'POST', path: ['keys', 'encryption', 'rotate'] });
  }

  /** Works for some seconds. Call it again while values remain. */
  reseal(): Promise<Resealing> {
    return this.api.json(Resealing, { method: 'POST', path: ['keys', 'encryption', 'reseal'] });
  }
}
