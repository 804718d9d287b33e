import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import type { Transaction } from '../database/database.js';
import type { ComponentInstance, StateVersion } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { TokenGuard } from '../identity/token-guard.js';
import { countResources, providersIn, readStateFile, type StateFile } from './state-file.js';

export interface CheckedState {
  readonly text: string;
  readonly file: StateFile;
  readonly scrubbed: boolean;
}

/** A state on its way in, which no provider has upgraded yet. */
export interface Push {
  readonly component: string;
  readonly state: string;
  readonly module?: string;
  readonly force: boolean;
}

export type VersionHead = Omit<StateVersion, 'content'>;

/** The versioned states of component instances. Whoever writes holds the deployment's lock. */
@Injectable()
export class StateStore {
  constructor(
    private readonly sealer: Sealer,
    private readonly guard: TokenGuard,
  ) {}

  /** A state with a token in it is scrubbed rather than refused, since it records real resources. */
  check(uploaded: string): CheckedState {
    const { text, scrubbed } = this.guard.scrub(uploaded);
    return { text, scrubbed, file: readStateFile(text) };
  }

  async read(tx: Transaction, versionId: string): Promise<string> {
    const { content } = await tx.stateVersion.findUniqueOrThrow({
      where: { id: versionId },
      select: { content: true },
    });
    return this.sealer.open(placeOf(versionId), content).toString();
  }

  async head(tx: Transaction, { versionId }: ComponentInstance): Promise<VersionHead | undefined> {
    return versionId
      ? tx.stateVersion.findUniqueOrThrow({ where: { id: versionId }, omit: { content: true } })
      : undefined;
  }

  /** The last version that a job added to the history. */
  newestOfJob(
    tx: Transaction,
    { id: jobId, deploymentId, component }: { id: string; deploymentId: string; component: string | null },
  ): Promise<VersionHead | null> {
    return tx.stateVersion.findFirst({
      where: { jobId, recoverable: false, instance: { deploymentId, address: component ?? '' } },
      orderBy: { serial: 'desc' },
      omit: { content: true },
    });
  }

  /** Makes this the instance's state, and so every plan of the deployment stale. A checkpoint names the one it replaces. */
  async advance(
    tx: Transaction,
    instance: ComponentInstance,
    state: CheckedState,
    { jobId, replaces }: { jobId: string | null; replaces?: string },
  ): Promise<VersionHead> {
    const version = await this.#write(tx, instance, state, { id: replaces, jobId, recoverable: false });
    const providers = providersIn(state.file).map((slot) => ({ ...slot }));
    await tx.componentInstance.updateMany({
      where: { id: instance.id },
      data: { versionId: version.id, resources: version.resources, providers, present: true },
    });
    await tx.deployment.updateMany({ where: { id: instance.deploymentId }, data: { revision: { increment: 1 } } });
    return version;
  }

  /** Whether this job has stored this state before, or a later one. A worker's successor sends all that it finds. */
  async hasHad(tx: Transaction, instance: ComponentInstance, state: CheckedState, jobId: string): Promise<boolean> {
    const { lineage, serial } = state.file;
    const where = { instanceId: instance.id, jobId, lineage, serial: { gte: serial } };
    const latest = await tx.stateVersion.findFirst({ where, orderBy: { serial: 'desc' }, omit: { content: true } });
    return latest !== null && (latest.serial > serial || (await this.read(tx, latest.id)) === state.text);
  }

  /** Keeps a job's newest state beside the history, for a person to restore. */
  async setAside(tx: Transaction, instance: ComponentInstance, state: CheckedState, jobId: string): Promise<void> {
    const where = { instanceId: instance.id, jobId, recoverable: true };
    const earlier = await tx.stateVersion.findFirst({ where, omit: { content: true } });
    await this.#write(tx, instance, state, { id: earlier?.id, jobId, recoverable: true });
  }

  /** Kept with its run, and only until that ends. */
  async holdPush(tx: Transaction, runId: string, push: Push): Promise<void> {
    await tx.run.updateMany({
      where: { id: runId },
      data: { pushed: this.sealer.sealJson(`Run.pushed:${runId}`, push) },
    });
  }

  async pushOf(tx: Transaction, runId: string): Promise<Push> {
    const { pushed } = await tx.run.findUniqueOrThrow({ where: { id: runId }, select: { pushed: true } });
    if (!pushed) throw new ProblemError('run_finished', `Run ${runId} has ended, and its pushed state is gone.`);
    return this.sealer.openJson<Push>(`Run.pushed:${runId}`, pushed);
  }

  #write(
    tx: Transaction,
    instance: ComponentInstance,
    { text, file, scrubbed }: CheckedState,
    { id: existing, ...origin }: { id?: string; jobId: string | null; recoverable: boolean },
  ): Promise<VersionHead> {
    const id = existing ?? newId('state');
    const content = this.sealer.seal(placeOf(id), Buffer.from(text));
    const data = {
      ...origin,
      lineage: file.lineage,
      serial: file.serial,
      resources: countResources(file),
      scrubbed,
      content,
    };
    const omit = { content: true } as const;
    return existing
      ? tx.stateVersion.update({ where: { id }, data, omit })
      : tx.stateVersion.create({ data: { id, instanceId: instance.id, ...data }, omit });
  }
}

function placeOf(id: string): string {
  return `StateVersion.content:${id}`;
}
