import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import type { Value } from '#hcl';
import type { StoredInstance } from '#planner';
import type { ProviderSlot } from '#stacks';
import type { Transaction } from '../database/database.js';
import type { ComponentInstance, Deployment } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';

export type InstanceRecord = StoredInstance & { readonly row: ComponentInstance };

/** What is kept beside the states: each instance's last inputs, outputs and dependencies, and the stack's outputs. */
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

  async findOrCreate(tx: Transaction, deploymentId: string, address: string): Promise<ComponentInstance> {
    const existing = await tx.componentInstance.findUnique({
      where: { deploymentId_address: { deploymentId, address } },
    });
    return (
      existing ??
      tx.componentInstance.create({ data: { id: newId('instance'), deploymentId, address, dependencies: [] } })
    );
  }

  /** What is left out stays as it is. */
  async update(
    tx: Transaction,
    { id }: ComponentInstance,
    { inputs, outputs, dependencies }: Partial<Pick<StoredInstance, 'inputs' | 'outputs' | 'dependencies'>>,
  ): Promise<void> {
    const data = {
      present: true,
      inputs: inputs && this.sealer.sealJson(`ComponentInstance.inputs:${id}`, inputs),
      outputs: outputs && this.sealer.sealJson(`ComponentInstance.outputs:${id}`, outputs),
      dependencies: dependencies && [...dependencies],
    };
    await tx.componentInstance.updateMany({ where: { id }, data });
  }

  /** An instance whose state still has resources is never let go. */
  async drop(tx: Transaction, deploymentId: string, addresses: readonly string[]): Promise<void> {
    await tx.componentInstance.updateMany({
      where: { deploymentId, address: { in: [...addresses] }, present: true, resources: 0 },
      data: { present: false, inputs: null, outputs: null, dependencies: [] },
    });
  }

  stackOutputs({ id, outputs }: Pick<Deployment, 'id' | 'outputs'>): NamedValue[] {
    return outputs ? this.sealer.openJson<NamedValue[]>(`Deployment.outputs:${id}`, outputs) : [];
  }

  async setStackOutputs(tx: Transaction, id: string, outputs: readonly NamedValue[]): Promise<void> {
    const data = { outputs: this.sealer.sealJson(`Deployment.outputs:${id}`, outputs), revision: { increment: 1 } };
    await tx.deployment.updateMany({ where: { id }, data });
  }

  #open(row: ComponentInstance): InstanceRecord {
    const { sealer } = this;
    const { id, resources, dependencies, inputs, outputs } = row;
    return {
      row,
      resources,
      dependencies,
      providers: row.providers as unknown as ProviderSlot[],
      // Opened on demand: most passes over a run need few of them.
      get inputs() {
        return inputs ? sealer.openJson<Value>(`ComponentInstance.inputs:${id}`, inputs) : undefined;
      },
      get outputs() {
        return outputs ? sealer.openJson<NamedValue[]>(`ComponentInstance.outputs:${id}`, outputs) : undefined;
      },
    };
  }
}
