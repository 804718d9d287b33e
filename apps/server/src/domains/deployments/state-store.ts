import { Injectable } from '@nestjs/common';
import { type Page, type PageQuery, ProblemError, type StateVersion } from '#contracts';
import { countResources, providersIn, skimState, type State } from '#tfstate';
import {
  type ComponentInstanceRow,
  isEarlier,
  newId,
  pageArguments,
  sealedColumn,
  Sealer,
  type StateVersionRow,
  toPage,
  type Transaction,
} from '../../platform/index.js';
import { TokenGuard } from '../identity/index.js';

export interface CheckedState {
  readonly text: string;
  readonly file: State;
  readonly scrubbed: boolean;
}

/** A state on its way in, which no provider has upgraded yet. */
export interface Push {
  readonly component: string;
  readonly state: string;
  readonly module?: string;
  readonly force: boolean;
}

export type VersionHead = Omit<StateVersionRow, 'content'>;

const CONTENT = sealedColumn('StateVersion', 'content').text();

/** The versioned states of component instances. Whoever writes holds the deployment's row lock. */
@Injectable()
export class StateStore {
  constructor(
    private readonly sealer: Sealer,
    private readonly guard: TokenGuard,
  ) {}

  /** A state with a token in it is scrubbed rather than refused, since it records real resources. */
  check(uploaded: string): CheckedState {
    const { text, scrubbed } = this.guard.scrub(uploaded);
    return { text, scrubbed, file: skimOrRefuse(text) };
  }

  async read(tx: Transaction, versionId: string): Promise<string> {
    const { content } = await tx.stateVersion.findUniqueOrThrow({
      where: { id: versionId },
      select: { content: true },
    });
    return this.sealer.open(CONTENT, { id: versionId, content });
  }

  /** For its facts: see `skimState`. */
  async skim(tx: Transaction, versionId: string): Promise<State> {
    return skimOrRefuse(await this.read(tx, versionId));
  }

  /** Newest first, with the address of each one's component. */
  async history(
    tx: Transaction,
    instance: { deploymentId: string; address?: string },
    query: PageQuery,
  ): Promise<Page<StateVersion>> {
    const page = pageArguments(query, 'desc');
    const rows = await tx.stateVersion.findMany({
      ...page,
      where: { ...page.where, instance },
      omit: { content: true },
      include: { instance: { select: { address: true } } },
    });
    return toPage(rows, query, (row) => presentVersion(row, row.instance.address));
  }

  async head(tx: Transaction, { versionId }: ComponentInstanceRow): Promise<VersionHead | undefined> {
    return versionId
      ? tx.stateVersion.findUniqueOrThrow({ where: { id: versionId }, omit: { content: true } })
      : undefined;
  }

  /** The run that has moved resources into or out of an instance since one of its versions was made, if one has. */
  async movedSince(
    tx: Transaction,
    { id: instanceId }: ComponentInstanceRow,
    versionId: string,
  ): Promise<string | null> {
    const omit = { content: true } as const;
    const { id, jobId, recoverable } = await tx.stateVersion.findUniqueOrThrow({ where: { id: versionId }, omit });
    const where = { instanceId, movedBy: { not: null } };
    const move = await tx.stateVersion.findFirst({ where, orderBy: { id: 'desc' }, omit });
    // A state that came late is as old as its job.
    return move && isEarlier((recoverable && jobId) || id, move.id) ? move.movedBy : null;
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
    instance: ComponentInstanceRow,
    state: CheckedState,
    { replaces, ...origin }: { jobId: string | null; replaces?: string; movedBy?: string },
  ): Promise<VersionHead> {
    const version = await this.#write(tx, instance, state, { id: replaces, ...origin, recoverable: false });
    const providers = providersIn(state.file).map((slot) => ({ ...slot }));
    await tx.componentInstance.updateMany({
      where: { id: instance.id },
      data: { versionId: version.id, resources: version.resources, providers, present: true },
    });
    await tx.deployment.updateMany({ where: { id: instance.deploymentId }, data: { revision: { increment: 1 } } });
    return version;
  }

  /** Whether this job has stored this state before, or a later one. A worker's successor sends all that it finds. */
  async isAlreadyStored(
    tx: Transaction,
    instance: ComponentInstanceRow,
    state: CheckedState,
    jobId: string,
  ): Promise<boolean> {
    const { lineage, serial } = state.file;
    const where = { instanceId: instance.id, jobId, lineage, serial: { gte: serial } };
    const latest = await tx.stateVersion.findFirst({ where, orderBy: { serial: 'desc' }, omit: { content: true } });
    return latest !== null && (latest.serial > serial || (await this.read(tx, latest.id)) === state.text);
  }

  /** Keeps a job's newest state beside the history, for a person to restore. */
  async setAside(tx: Transaction, instance: ComponentInstanceRow, state: CheckedState, jobId: string): Promise<void> {
    const where = { instanceId: instance.id, jobId, recoverable: true };
    const earlier = await tx.stateVersion.findFirst({ where, omit: { content: true } });
    await this.#write(tx, instance, state, { id: earlier?.id, jobId, recoverable: true });
  }

  #write(
    tx: Transaction,
    instance: ComponentInstanceRow,
    { text, file, scrubbed }: CheckedState,
    { id: existing, ...origin }: { id?: string; jobId: string | null; movedBy?: string; recoverable: boolean },
  ): Promise<VersionHead> {
    const id = existing ?? newId('state');
    const content = this.sealer.seal(CONTENT, { id }, text);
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

export function skimOrRefuse(text: string): State {
  const state = skimState(text);
  if (!state) throw new ProblemError('state_rejected', 'This is not a complete state file of format 4.');
  return state;
}

export function presentVersion(
  { id, serial, resources, scrubbed, recoverable, jobId, movedBy, createdAt }: VersionHead,
  component: string,
): StateVersion {
  const origin = { jobId, movedBy: movedBy ?? undefined };
  return { id, component, serial, resources, scrubbed, recoverable, ...origin, createdAt: createdAt.toISOString() };
}
