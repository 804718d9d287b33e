import { compactDecrypt, errors, exportJWK, generateKeyPair, type JWK } from 'jose';
import { z } from 'zod';
import { ProblemError, SEALING } from '#contracts';
import { type Database, sealedColumn, type Sealer } from '../../platform/index.js';

const PublicJwk = z.object({ kty: z.string(), crv: z.string(), x: z.string(), y: z.string() });
const ALGORITHMS = { keyManagementAlgorithms: [SEALING.alg], contentEncryptionAlgorithms: [SEALING.enc] };

const PRIVATE_JWK = sealedColumn('RecoveryKey', 'privateJwk').json<JWK>();

/** Workers seal to this key whatever they have to keep on disk. Only a server can open it. */
export class RecoveryKey {
  #publicJwk: Record<string, string> = {};

  private constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  static async load(db: Database, sealer: Sealer): Promise<RecoveryKey> {
    const key = new RecoveryKey(db, sealer);
    if ((await db.recoveryKey.count()) === 0) await key.#add(1);
    await key.reload();
    return key;
  }

  get publicJwk(): Record<string, string> {
    return this.#publicJwk;
  }

  async reload(): Promise<void> {
    const [newest] = await this.#privateJwks();
    this.#publicJwk = PublicJwk.parse(newest);
  }

  /** The earlier ones stay, since a worker may come back much later with a state sealed to one. */
  async rotate(): Promise<void> {
    await this.#add((await this.db.recoveryKey.count()) + 1);
    await this.reload();
  }

  async unseal(compactJwe: string): Promise<string> {
    for (const jwk of await this.#privateJwks()) {
      try {
        return new TextDecoder().decode((await compactDecrypt(compactJwe, jwk, ALGORITHMS)).plaintext);
      } catch (error) {
        if (!(error instanceof errors.JOSEError)) throw error;
      }
    }
    throw new ProblemError('invalid_request', 'The sealed content is damaged, or was sealed for another installation.');
  }

  async #privateJwks(): Promise<JWK[]> {
    const rows = await this.db.recoveryKey.findMany({ orderBy: { generation: 'desc' } });
    return rows.map((row) => this.sealer.open(PRIVATE_JWK, row));
  }

  /** Of several servers that add the same generation, the first wins. */
  async #add(generation: number): Promise<void> {
    const { privateKey } = await generateKeyPair(SEALING.alg, { extractable: true });
    const privateJwk = this.sealer.seal(PRIVATE_JWK, { generation }, await exportJWK(privateKey));
    await this.db.recoveryKey.createMany({ data: { generation, privateJwk }, skipDuplicates: true });
  }
}
