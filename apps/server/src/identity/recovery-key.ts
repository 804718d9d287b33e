import { compactDecrypt, errors, type JWK } from 'jose';
import { z } from 'zod';
import { ProblemError, SEALING } from '#contracts';
import type { KeyPairs } from './key-pairs.js';

const PublicJwk = z.object({ kty: z.string(), crv: z.string(), x: z.string(), y: z.string() });

/** Workers seal to this key whatever they have to keep on disk. Only a server can open it. */
export class RecoveryKey {
  readonly publicJwk: Record<string, string>;
  readonly #privateJwk: JWK;

  private constructor(privateJwk: JWK) {
    this.#privateJwk = privateJwk;
    this.publicJwk = PublicJwk.parse(privateJwk);
  }

  static async load(keyPairs: KeyPairs): Promise<RecoveryKey> {
    const [privateJwk] = await keyPairs.load('recovery', SEALING.alg);
    return new RecoveryKey(privateJwk);
  }

  async unseal(compactJwe: string): Promise<string> {
    try {
      const { plaintext } = await compactDecrypt(compactJwe, this.#privateJwk, {
        keyManagementAlgorithms: [SEALING.alg],
        contentEncryptionAlgorithms: [SEALING.enc],
      });
      return new TextDecoder().decode(plaintext);
    } catch (error) {
      if (!(error instanceof errors.JOSEError)) throw error;
      throw new ProblemError(
        'invalid_request',
        'The sealed content is damaged, or was sealed for another installation.',
      );
    }
  }
}
