import { z } from 'zod';
import { Timestamp } from './common.js';

/** A relying party whose clock is a little behind must not refuse a token that is used at once. */
export const TOKEN_BACKDATE_SECONDS = 30;

/** What a trust policy needs to know of the server. */
export const Issuer = z.object({
  url: z.string(),
  organization: z.string(),
  timeLimitSeconds: z.object({ plan: z.number().int(), apply: z.number().int() }),
});
export type Issuer = z.infer<typeof Issuer>;

/** A key in the JWKS. */
export const SigningKey = z.object({
  /** The `kid`. */
  id: z.string(),
  status: z.enum(['waiting', 'signing', 'retiring']),
  signsFrom: Timestamp,
  /** Of the last token that it has signed. A retiring key is published until then. */
  tokensExpireAt: Timestamp.nullable(),
});
export type SigningKey = z.infer<typeof SigningKey>;

export const SigningKeys = z.object({ signing: z.array(SigningKey) });
export type SigningKeys = z.infer<typeof SigningKeys>;

export const RotateSigningKey = z.strictObject({
  /** How long the new key is published before it signs. */
  afterSeconds: z.number().int().min(0).max(2_592_000).default(3600),
  /** After a leak: the new key signs at once, and all others are withdrawn with their tokens. */
  revoke: z.boolean().default(false),
});
export type RotateSigningKey = z.input<typeof RotateSigningKey>;

/** Master keys are named by their fingerprints. */
export const EncryptionStatus = z.object({
  /** The one that opens the database. */
  masterKey: z.string(),
  dataKey: z.number().int(),
  rotatedAt: Timestamp,
  /** How many stored values are still under older data keys. */
  remaining: z.number().int(),
  servers: z.array(z.object({ name: z.string(), masterKeys: z.array(z.string()) })),
});
export type EncryptionStatus = z.infer<typeof EncryptionStatus>;

export const Resealing = z.object({ resealed: z.number().int(), remaining: z.number().int() });
export type Resealing = z.infer<typeof Resealing>;

export const Keys = SigningKeys.extend({ encryption: EncryptionStatus });
export type Keys = z.infer<typeof Keys>;
