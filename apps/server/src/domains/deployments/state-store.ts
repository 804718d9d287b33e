import { Injectable } from '@nestjs/common';
import { type Page, type PageQuery, ProblemError, type StateVersion } from '#contracts';
import { countResources, providersIn, skimState, type State } from '#tfstate';
import {
  columnList,
  type ComponentInstanceRow,
  isEarlier,
  newId,
  pageArguments,
  Prisma,
  sealedColumn,
  Sealer,
  type Statements,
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

interface Origin {
  id?: string;
  jobId: string | null;
  movedBy?: string;
  recoverable: boolean;
}

const HEAD = columnList(Prisma.StateVersionScalarFieldEnum, 'content');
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

  async read(tx: Statements, id: string): Promise<string> {
    const [row] = await tx.$queryRaw<{ content: Uint8Array }[]>`SELECT content FROM "StateVersion" WHERE id = ${id}`;
    if (!row) throw new Error(`State version ${id} is gone`);
    return this.sealer.open(CONTENT, { id, ...row });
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

  async head(tx: Statements, { versionId }: ComponentInstanceRow): Promise<VersionHead | undefined> {
    if (!versionId) return undefined;
    const head = await newestWhere(tx, Prisma.sql`id = ${versionId}`);
    if (!head) throw new Error(`State version ${versionId} is gone`);
    return head;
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
    tx: Statements,
    { id: jobId, deploymentId, component }: { id: string; deploymentId: string; component: string | null },
  ): Promise<VersionHead | undefined> {
    const instance = Prisma.sql`SELECT id FROM "ComponentInstance" WHERE "deploymentId" = ${deploymentId} AND address = ${component}`;
    return newestWhere(tx, Prisma.sql`"jobId" = ${jobId} AND NOT recoverable AND "instanceId" = (${instance})`);
  }

  /** Makes this the instance's state, and so every plan of the deployment stale. A checkpoint names the one it replaces. */
  async advance(
    tx: Statements,
    instance: ComponentInstanceRow,
    state: CheckedState,
    { replaces, ...origin }: { jobId: string | null; replaces?: string; movedBy?: string },
  ): Promise<VersionHead> {
    const write = this.#write(instance, state, { id: replaces, ...origin, recoverable: false });
    const [version] = await tx.$queryRaw<[VersionHead]>`
      WITH version AS (${write} RETURNING ${HEAD}), instance AS (
        UPDATE "ComponentInstance" i SET "versionId" = version.id, resources = version.resources, present = true,
          providers = ${JSON.stringify(providersIn(state.file))}::jsonb
        FROM version WHERE i.id = ${instance.id}
      ), deployment AS (
        UPDATE "Deployment" SET revision = revision + 1 WHERE id = ${instance.deploymentId}
      ) SELECT ${HEAD} FROM version`;
    return version;
  }

  /** Whether this job has stored this state before, or a later one. A worker's successor sends all that it finds. */
  async isAlreadyStored(
    tx: Statements,
    instance: ComponentInstanceRow,
    state: CheckedState,
    jobId: string,
  ): Promise<boolean> {
    const { lineage, serial } = state.file;
    const where = Prisma.sql`"jobId" = ${jobId} AND "instanceId" = ${instance.id} AND lineage = ${lineage}`;
    const latest = await newestWhere(tx, where);
    if (!latest || latest.serial < serial) return false;
    return latest.serial > serial || (await this.read(tx, latest.id)) === state.text;
  }

  /** Keeps a job's newest state beside the history, for a person to restore. */
  async setAside(tx: Statements, instance: ComponentInstanceRow, state: CheckedState, jobId: string): Promise<void> {
    const earlier = await newestWhere(
      tx,
      Prisma.sql`"jobId" = ${jobId} AND "instanceId" = ${instance.id} AND recoverable`,
    );
    await tx.$executeRaw`${this.#write(instance, state, { id: earlier?.id, jobId, recoverable: true })}`;
  }

  /** The statement that adds a version, or gives the one with that id a new content. */
  #write(
    instance: ComponentInstanceRow,
    { text, file, scrubbed }: CheckedState,
    { id = newId('state'), jobId, movedBy, recoverable }: Origin,
  ): Prisma.Sql {
    return Prisma.sql`
      INSERT INTO "StateVersion" (id, "instanceId", "jobId", "movedBy", recoverable, lineage, serial, resources, scrubbed, content)
      VALUES (${id}, ${instance.id}, ${jobId}, ${movedBy ?? null}, ${recoverable},
        ${file.lineage}, ${file.serial}, ${countResources(file)}, ${scrubbed}, ${this.sealer.seal(CONTENT, { id }, text)})
      ON CONFLICT (id) DO UPDATE SET (lineage, serial, resources, scrubbed, content) =
        (excluded.lineage, excluded.serial, excluded.resources, excluded.scrubbed, excluded.content)`;
  }
}

async function newestWhere(tx: Statements, condition: Prisma.Sql): Promise<VersionHead | undefined> {
  const [version] = await tx.$queryRaw<VersionHead[]>`
    SELECT ${HEAD} FROM "StateVersion" WHERE ${condition} ORDER BY serial DESC LIMIT 1`;
  return version;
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
