import { randomBytes } from 'node:crypto';
import { base64url, exportJWK, generateKeyPair, type JWK, type JWTPayload, SignJWT } from 'jose';

/** The only algorithm that AWS, Azure, Google Cloud and Vault all accept. */
export const SIGNING_ALGORITHM = 'RS256';

/** Its `kid` is the installation's mark, a hyphen, and a part of its own. */
export type SigningJwk = JWK & { kid: string };

/** With the 22 bytes of the header before it, this fills whole groups of base64. */
const MARK_LENGTH = 14;

/** Carries on the mark of an earlier key. */
export async function newSigningJwk(earlier?: SigningJwk): Promise<SigningJwk> {
  const mark = earlier ? markOf(earlier) : randomBytes(MARK_LENGTH / 2).toString('hex');
  const { privateKey } = await generateKeyPair(SIGNING_ALGORITHM, { extractable: true });
  return { ...(await exportJWK(privateKey)), kid: `${mark}-${randomBytes(6).toString('hex')}` };
}

export function signWith(jwk: SigningJwk, claims: JWTPayload): Promise<string> {
  return new SignJWT(claims).setProtectedHeader({ alg: SIGNING_ALGORITHM, kid: jwk.kid, typ: 'JWT' }).sign(jwk);
}

/** How every token of the key's installation starts, whichever of its keys signs it. */
export function tokenStartOf(jwk: SigningJwk): string {
  return base64url.encode(`{"alg":"${SIGNING_ALGORITHM}","kid":"${markOf(jwk)}`);
}

export function publicPartOf({ kty, n, e, kid }: SigningJwk): JWK {
  return { kty, n, e, kid, alg: SIGNING_ALGORITHM, use: 'sig' };
}

function markOf({ kid }: SigningJwk): string {
  return kid.slice(0, MARK_LENGTH);
}
