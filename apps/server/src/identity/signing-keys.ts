import { base64url, calculateJwkThumbprint, SignJWT, type JWK, type JWTHeaderParameters, type JWTPayload } from 'jose';
import type { KeyPairs } from './key-pairs.js';

/** The only algorithm that AWS, Azure, Google Cloud and Vault all accept. */
export const SIGNING_ALGORITHM = 'RS256';

export class SigningKeys {
  readonly #privateJwk: JWK;

  private constructor(
    privateJwk: JWK,
    readonly publicJwks: readonly JWK[],
  ) {
    this.#privateJwk = privateJwk;
  }

  static async load(keyPairs: KeyPairs): Promise<SigningKeys> {
    const jwks = await keyPairs.load('signing', SIGNING_ALGORITHM);
    const publicJwks = await Promise.all(jwks.map(publicPartOf));
    return new SigningKeys({ ...jwks[0], kid: await calculateJwkThumbprint(jwks[0]) }, publicJwks);
  }

  sign(claims: JWTPayload): Promise<string> {
    return new SignJWT(claims).setProtectedHeader(headerFor(this.#privateJwk)).sign(this.#privateJwk);
  }

  /** For each key, the text before the first dot of every token that it signs. */
  get headerSegments(): string[] {
    return this.publicJwks.map((jwk) => base64url.encode(JSON.stringify(headerFor(jwk))));
  }
}

async function publicPartOf({ kty, n, e }: JWK): Promise<JWK> {
  return { kty, n, e, kid: await calculateJwkThumbprint({ kty, n, e }), alg: SIGNING_ALGORITHM, use: 'sig' };
}

function headerFor({ kid }: JWK): JWTHeaderParameters {
  return { alg: SIGNING_ALGORITHM, kid, typ: 'JWT' };
}
