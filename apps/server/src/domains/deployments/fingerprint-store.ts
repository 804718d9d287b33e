import { Injectable } from '@nestjs/common';
import { type ComponentInstanceRow, sealedColumn, Sealer, type Transaction } from '../../platform/index.js';

export interface AppliedFingerprint {
  readonly fingerprint: string;
  readonly configurationId: string;
}

/** Sealed, since a digest would confirm a guess at a sensitive input. */
const FINGERPRINT = sealedColumn('ComponentInstance', 'fingerprint').json<
  AppliedFingerprint & { readonly versionId: string | null }
>();

/** What each instance was last applied with. Whoever writes holds the deployment's row lock. */
@Injectable()
export class FingerprintStore {
  constructor(private readonly sealer: Sealer) {}

  /** It holds for one version of the state, so a push, a restore, a refresh or a move ends it. */
  of(row: ComponentInstanceRow): AppliedFingerprint | undefined {
    const record = row.outputs ? this.sealer.open(FINGERPRINT, row) : undefined;
    return record?.versionId === row.versionId ? record : undefined;
  }

  async record(
    tx: Transaction,
    { deploymentId, configurationId }: { deploymentId: string; configurationId: string },
    byComponent: ReadonlyMap<string, string>,
  ): Promise<void> {
    const rows = await tx.componentInstance.findMany({
      where: { deploymentId, address: { in: [...byComponent.keys()] } },
      select: { id: true, address: true, versionId: true },
    });
    const sealed = rows.map(({ id, address, versionId }) =>
      this.sealer.seal(
        FINGERPRINT,
        { id },
        { fingerprint: byComponent.get(address) ?? '', configurationId, versionId },
      ),
    );
    await tx.$executeRaw`
      UPDATE "ComponentInstance" i SET fingerprint = given.fingerprint
      FROM unnest(${rows.map(({ id }) => id)}::text[], ${sealed}::bytea[]) AS given (id, fingerprint) WHERE i.id = given.id`;
  }

  async clear(tx: Transaction, deploymentId: string, addresses: string[]): Promise<void> {
    if (addresses.length === 0) return;
    const where = { deploymentId, address: { in: addresses }, fingerprint: { not: null } };
    await tx.componentInstance.updateMany({ where, data: { fingerprint: null } });
  }

  async clearAll(tx: Transaction): Promise<void> {
    await tx.componentInstance.updateMany({ where: { fingerprint: { not: null } }, data: { fingerprint: null } });
  }
}
