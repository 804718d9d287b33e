import { Injectable } from '@nestjs/common';
import type { Deployment, NamedValue } from '#contracts';
import type { Value } from '#hcl';
import type { StoredInstance } from '#planner';
import type { ProviderSlot } from '#stacks';
import {
  columnList,
  type ComponentInstanceRow,
  newId,
  Prisma,
  sealedColumn,
  Sealer,
  type Statements,
  type Transaction,
} from '../../platform/index.js';

export type InstanceRecord = StoredInstance & { readonly row: ComponentInstanceRow };

const COLUMNS = columnList(Prisma.ComponentInstanceScalarFieldEnum);
const INPUTS = sealedColumn('ComponentInstance', 'inputs').json<Value>();
const OUTPUTS = sealedColumn('ComponentInstance', 'outputs').json<readonly NamedValue[]>();

/** What is kept beside the states: each instance's last inputs, outputs and dependencies. */
@Injectable()
export class InstanceRecords {
  constructor(private readonly sealer: Sealer) {}

  /** By address, without those that were destroyed or forgotten. */
  async present(tx: Transaction, deploymentId: string): Promise<Map<string, InstanceRecord>> {
    const rows = await tx.componentInstance.findMany({
      where: { deploymentId, present: true },
      orderBy: { id: 'asc' },
    });
    return new Map(rows.map((row) => [row.address, this.#open(row)]));
  }

  /** Those that are present, or those of them with these addresses, by address. */
  list(
    tx: Transaction,
    deploymentId: string,
    addresses?: string[],
  ): Promise<Pick<ComponentInstanceRow, 'address' | 'versionId'>[]> {
    return tx.componentInstance.findMany({
      where: { deploymentId, present: true, address: { in: addresses } },
      select: { address: true, versionId: true },
      orderBy: { address: 'asc' },
    });
  }

  /** The current state version of each, also of one that was destroyed. */
  async versionIds(
    tx: Statements,
    deploymentId: string,
    addresses: string[],
  ): Promise<Map<string | null, string | null>> {
    const rows = await tx.$queryRaw<Pick<ComponentInstanceRow, 'address' | 'versionId'>[]>`
      SELECT address, "versionId" FROM "ComponentInstance"
      WHERE "deploymentId" = ${deploymentId} AND address = ANY(${addresses}::text[])`;
    return new Map(rows.map(({ address, versionId }) => [address, versionId]));
  }

  /** For each of these deployments, its components as the API lists them. */
  async summaries(
    tx: Transaction,
    deploymentIds: string[],
  ): Promise<(deploymentId: string) => Deployment['components']> {
    const instances = await tx.componentInstance.findMany({
      where: { deploymentId: { in: deploymentIds }, present: true },
      select: { deploymentId: true, address: true, resources: true, versionId: true },
      orderBy: { address: 'asc' },
    });
    const versions = await tx.stateVersion.findMany({
      where: { id: { in: instances.flatMap(({ versionId }) => versionId ?? []) } },
      select: { id: true, serial: true },
    });
    const serials = new Map<string | null, number>(versions.map(({ id, serial }) => [id, serial]));
    return (id) =>
      instances
        .filter(({ deploymentId }) => deploymentId === id)
        .map(({ address, resources, versionId }) => ({ address, resources, serial: serials.get(versionId) ?? 0 }));
  }

  find(tx: Transaction, deploymentId: string, address: string): Promise<ComponentInstanceRow | null> {
    return tx.componentInstance.findUnique({ where: { deploymentId_address: { deploymentId, address } } });
  }

  /** The one whose state a job started from or has written, which may have moved since. */
  async findByJob(
    tx: Statements,
    { id: jobId, deploymentId, baseVersionId }: { id: string; deploymentId: string; baseVersionId: string | null },
  ): Promise<ComponentInstanceRow | undefined> {
    const version = baseVersionId ? Prisma.sql`id = ${baseVersionId}` : Prisma.sql`"jobId" = ${jobId}`;
    const [row] = await tx.$queryRaw<ComponentInstanceRow[]>`
      SELECT ${COLUMNS} FROM "ComponentInstance"
      WHERE id = (SELECT "instanceId" FROM "StateVersion" WHERE ${version} LIMIT 1) AND "deploymentId" = ${deploymentId}`;
    return row;
  }

  /** The one whose history has this state version. */
  findByVersion(tx: Transaction, deploymentId: string, versionId: string): Promise<ComponentInstanceRow | null> {
    return tx.componentInstance.findFirst({ where: { deploymentId, versions: { some: { id: versionId } } } });
  }

  /** Under the deployment's row lock. */
  async findOrCreate(tx: Statements, deploymentId: string, address: string): Promise<ComponentInstanceRow> {
    const [row] = await tx.$queryRaw<[ComponentInstanceRow]>`
      WITH created AS (
        INSERT INTO "ComponentInstance" (id, "deploymentId", address, dependencies)
        VALUES (${newId('instance')}, ${deploymentId}, ${address}, '{}') ON CONFLICT DO NOTHING RETURNING ${COLUMNS}
      ) SELECT ${COLUMNS} FROM created UNION ALL
      SELECT ${COLUMNS} FROM "ComponentInstance" WHERE "deploymentId" = ${deploymentId} AND address = ${address}`;
    return row;
  }

  /** What is left out stays as it is. */
  async update(
    tx: Statements,
    { id }: ComponentInstanceRow,
    { inputs, outputs, dependencies }: Partial<Pick<StoredInstance, 'inputs' | 'outputs' | 'dependencies'>>,
  ): Promise<void> {
    await tx.$executeRaw`
      UPDATE "ComponentInstance" SET present = true,
        inputs = coalesce(${inputs ? this.sealer.seal(INPUTS, { id }, inputs) : null}, inputs),
        outputs = coalesce(${outputs ? this.sealer.seal(OUTPUTS, { id }, outputs) : null}, outputs),
        dependencies = coalesce(${dependencies ?? null}::text[], dependencies)
      WHERE id = ${id}`;
  }

  /** Takes new addresses by old ones. What was at a new address has no resources, and its history joins the newcomer's. */
  async rename(tx: Transaction, deploymentId: string, renames: ReadonlyMap<string, string>): Promise<void> {
    const [sources, targets] = [[...renames.keys()], [...renames.values()]];
    // No address starts with a dot. One instance may take the address that another leaves, so all step aside first.
    await tx.$executeRaw`
      UPDATE "ComponentInstance" SET address = '.' || pair.target, "firstAddress" = coalesce("firstAddress", address)
      FROM unnest(${sources}::text[], ${targets}::text[]) AS pair (source, target)
      WHERE "deploymentId" = ${deploymentId} AND address = pair.source`;
    await tx.$executeRaw`
      UPDATE "StateVersion" v SET "instanceId" = moving.id
      FROM "ComponentInstance" former JOIN "ComponentInstance" moving
        ON moving."deploymentId" = former."deploymentId" AND moving.address = '.' || former.address
      WHERE former."deploymentId" = ${deploymentId} AND v."instanceId" = former.id`;
    await tx.componentInstance.deleteMany({ where: { deploymentId, address: { in: targets }, resources: 0 } });
    await tx.$executeRaw`
      UPDATE "ComponentInstance" SET address = substr(address, 2) WHERE "deploymentId" = ${deploymentId} AND address LIKE '.%'`;
  }

  /** An instance whose state still has resources is never let go. */
  async drop(tx: Statements, deploymentId: string, addresses: readonly string[]): Promise<void> {
    await tx.$executeRaw`
      UPDATE "ComponentInstance" SET present = false, inputs = NULL, outputs = NULL, dependencies = '{}', "firstAddress" = NULL
      WHERE "deploymentId" = ${deploymentId} AND address = ANY(${addresses}::text[]) AND present AND resources = 0`;
  }

  #open(row: ComponentInstanceRow): InstanceRecord {
    const { sealer } = this;
    const { resources, dependencies } = row;
    return {
      row,
      resources,
      dependencies,
      firstAddress: row.firstAddress ?? undefined,
      providers: row.providers as unknown as ProviderSlot[],
      // Opened on demand: most passes over a run need few of them.
      get inputs() {
        return sealer.open(INPUTS, row);
      },
      get outputs() {
        return sealer.open(OUTPUTS, row);
      },
    };
  }
}
