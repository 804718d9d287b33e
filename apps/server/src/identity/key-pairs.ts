import { Injectable } from '@nestjs/common';
import { exportJWK, generateKeyPair, type JWK } from 'jose';
import { Database } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

/** Private keys, kept sealed in the database so that every server has the same ones. */
@Injectable()
export class KeyPairs {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  /** The newest first. Of several servers that find none, the first to insert one wins. */
  async load(purpose: 'signing' | 'recovery', algorithm: string): Promise<[JWK, ...JWK[]]> {
    const placeOf = (generation: number): string => `KeyPair.privateJwk:${purpose}/${generation}`;
    const rows = await this.db.keyPair.findMany({ where: { purpose }, orderBy: { generation: 'desc' } });
    const [newest, ...older] = rows.map((row) => this.sealer.openJson<JWK>(placeOf(row.generation), row.privateJwk));
    if (newest) return [newest, ...older];

    const { privateKey } = await generateKeyPair(algorithm, { extractable: true });
    const privateJwk = this.sealer.sealJson(placeOf(1), await exportJWK(privateKey));
    await this.db.keyPair.createMany({ data: { purpose, generation: 1, privateJwk }, skipDuplicates: true });
    return this.load(purpose, algorithm);
  }
}
