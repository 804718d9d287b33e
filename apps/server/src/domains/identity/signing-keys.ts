import type { JWK, JWTPayload } from 'jose';
import type { RotateSigningKey, SigningKey } from '#contracts';
import {
  type Database,
  Prisma,
  sealedColumn,
  type Sealer,
  type SigningKeyRow,
  type Transaction,
} from '../../platform/index.js';
import { newSigningJwk, publicPartOf, type SigningJwk, signWith, tokenStartOf } from './signing-jwk.js';

const IN_USE = Prisma.sql`(SELECT max(generation) FROM "SigningKey" WHERE "signsFrom" <= clock_timestamp())`;

const PRIVATE_JWK = sealedColumn('SigningKey', 'privateJwk').json<SigningJwk>();

/** Read from the database at each use, by its clock, so that all servers sign and publish alike. */
export class SigningKeys {
  /** jose imports a key once for each object, and that costs more than signing. */
  #lastUsed?: SigningJwk;

  private constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    readonly tokenStart: string,
  ) {}

  /** Of several servers that find no key, the first to insert one wins. */
  static async load(db: Database, sealer: Sealer): Promise<SigningKeys> {
    if ((await db.signingKey.count()) === 0) {
      await insert(db, sealer, { generation: 1, jwk: await newSigningJwk(), afterSeconds: 0 });
    }
    return new SigningKeys(db, sealer, tokenStartOf(sealer.open(PRIVATE_JWK, await db.signingKey.findFirstOrThrow())));
  }

  /** Notes the token's expiry first, which keeps its key published until then. */
  async sign(claims: JWTPayload & { exp: number }): Promise<string> {
    const [row] = await this.db.direct.$queryRaw<Pick<SigningKeyRow, 'generation' | 'privateJwk'>[]>`
      UPDATE "SigningKey" SET "tokensExpireAt" = greatest("tokensExpireAt", to_timestamp(${claims.exp}))
      WHERE generation = ${IN_USE} RETURNING generation, "privateJwk"`;
    if (!row) throw new Error('No signing key is in use. Add one with "stackd keys rotate signing --revoke".');
    const jwk = this.sealer.open(PRIVATE_JWK, row);
    if (this.#lastUsed?.kid !== jwk.kid) this.#lastUsed = jwk;
    return signWith(this.#lastUsed, claims);
  }

  async publicJwks(): Promise<JWK[]> {
    return (await this.#published(this.db)).map((row) => publicPartOf(this.sealer.open(PRIVATE_JWK, row)));
  }

  /** The newest first. */
  async list(): Promise<SigningKey[]> {
    return (await this.#published(this.db)).map((row) => ({
      id: this.sealer.open(PRIVATE_JWK, row).kid,
      status: row.status,
      signsFrom: row.signsFrom.toISOString(),
      tokensExpireAt: row.tokensExpireAt?.toISOString() ?? null,
    }));
  }

  /** Gives the new key's id. It also takes the place of one that is still waiting. */
  async rotate(tx: Transaction, { afterSeconds, revoke }: Required<RotateSigningKey>): Promise<string> {
    await tx.$executeRaw`LOCK TABLE "SigningKey" IN EXCLUSIVE MODE`;
    const newest = await tx.signingKey.findFirstOrThrow({ orderBy: { generation: 'desc' } });
    const kept = revoke ? [] : (await this.#published(tx)).filter(({ status }) => status !== 'waiting');
    await tx.signingKey.deleteMany({ where: { generation: { notIn: kept.map(({ generation }) => generation) } } });
    const jwk = await newSigningJwk(this.sealer.open(PRIVATE_JWK, newest));
    await insert(tx, this.sealer, { generation: newest.generation + 1, jwk, afterSeconds: revoke ? 0 : afterSeconds });
    return jwk.kid;
  }

  #published(tx: Transaction): Promise<(SigningKeyRow & Pick<SigningKey, 'status'>)[]> {
    return tx.$queryRaw`
      SELECT k.*, CASE WHEN generation > used THEN 'waiting' WHEN generation = used THEN 'signing' ELSE 'retiring' END AS status
      FROM "SigningKey" k, ${IN_USE} AS in_use (used)
      WHERE generation >= used OR "tokensExpireAt" > now() ORDER BY generation DESC`;
  }
}

async function insert(
  tx: Transaction,
  sealer: Sealer,
  { generation, jwk, afterSeconds }: { generation: number; jwk: SigningJwk; afterSeconds: number },
): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO "SigningKey" (generation, "privateJwk", "signsFrom")
    VALUES (${generation}, ${sealer.seal(PRIVATE_JWK, { generation }, jwk)},
            date_trunc('milliseconds', now()) + ${afterSeconds} * interval '1s')
    ON CONFLICT DO NOTHING`;
}
