import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { JobKind, type JobResult, type ResourceAtRisk } from '#contracts';
import type { JobRecord, JobSpec } from '#planner';
import { type ApplyRecord, decideJob, type Fate, type JobState, publicStatus } from '#runs';
import {
  type JobRow,
  now,
  Prisma,
  sealedColumn,
  Sealer,
  type Statements,
  type Transaction,
} from '../../../platform/index.js';

export type StoredResult = JobResult & { readonly atRisk?: ResourceAtRisk[]; readonly fates?: Fate[] };

export interface StoredJob extends JobRecord {
  readonly id: string;
  readonly queue: string;
  readonly result?: StoredResult;
}

interface NewJob extends Pick<JobRow, 'id' | 'key' | 'component' | 'queue' | 'priority'> {
  readonly spec: JobSpec;
  readonly baseVersionId?: string | null;
}

const NEW_JOB = Prisma.sql`id, key, kind, component, queue, priority, "configurationId", "baseVersionId"`;

export type Jobs = ReadonlyMap<string, StoredJob>;

/** Whether a job's plan is one that policies and scanners get. The others only read outputs, or upgrade a state. */
export function isInspected(spec: JobSpec): spec is Extract<JobSpec, { kind: 'plan' }> {
  return spec.kind === 'plan' && spec.mode !== 'refresh' && spec.mode !== 'adopt';
}

/** As JSON text, whose length the cache goes by. */
const COLUMNS = { spec: sealedColumn('Job', 'spec').text(), result: sealedColumn('Job', 'result').text() };

const CACHE_BYTES = 48 * 2 ** 20;

/** The sealed parts of jobs. Each is written once, so an opened one can be kept. */
@Injectable()
export class JobStore {
  readonly #opened = new LRUCache<string, object>({ maxSize: CACHE_BYTES });

  constructor(private readonly sealer: Sealer) {}

  /** Not `createMany`, which Prisma compiles anew for each number of rows. */
  async create(tx: Statements, runId: string, round: number, jobs: readonly NewJob[]): Promise<void> {
    const rows = jobs.map(({ spec, ...job }) => ({ ...job, kind: spec.kind, configurationId: spec.configurationId }));
    const specs = jobs.map(({ id, spec }) => this.#sealSpec(id, spec));
    await tx.$executeRaw`
      INSERT INTO "Job" ("runId", round, spec, ${NEW_JOB})
      SELECT ${runId}, ${round}::int, sealed.spec, ${NEW_JOB}
      FROM json_populate_recordset(NULL::"Job", ${JSON.stringify(rows)}::json) WITH ORDINALITY AS job
      JOIN unnest(${specs}::bytea[]) WITH ORDINALITY AS sealed (spec, ordinality) USING (ordinality)`;
  }

  sealResult(id: string, result: StoredResult): Buffer<ArrayBuffer> {
    return this.sealer.seal(COLUMNS.result, { id }, JSON.stringify(result));
  }

  /** Call it once the result is committed, which spares the next pass a query. */
  keepResult(id: string, result: StoredResult): void {
    this.#keep(`result ${id}`, JSON.stringify(result));
  }

  async spec(tx: Statements, id: string): Promise<JobSpec> {
    const [spec] = await this.#column<JobSpec>(tx, 'spec', [id]);
    if (!spec) throw new Error(`Job ${id} is gone`);
    return spec;
  }

  async byKey(
    tx: Statements,
    { runId, round }: { runId: string; round: number },
    key: string,
  ): Promise<{ id: string; result?: StoredResult }> {
    const [job] = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM "Job" WHERE "runId" = ${runId} AND round = ${round} AND key = ${key}`;
    if (!job) throw new Error(`Run ${runId} has no job "${key}"`);
    const [result] = await this.#column<StoredResult>(tx, 'result', [job.id]);
    return { id: job.id, result };
  }

  /** By key. A job that was cancelled before it ended counts as never made. */
  async ofRound(tx: Transaction, runId: string, round: number): Promise<Map<string, StoredJob>> {
    const rows = await tx.$queryRaw<
      { id: string; key: string; status: JobState; queue: string; priority: number; interrupted: boolean }[]
    >`
      SELECT id, key, status, queue, priority, interrupted FROM "Job"
      WHERE "runId" = ${runId} AND round = ${round} AND status <> 'cancelled' ORDER BY id`;
    const ended = rows.filter(({ status }) => status !== 'queued' && status !== 'running').map(({ id }) => id);
    const specs = await this.#column<JobSpec>(
      tx,
      'spec',
      rows.map(({ id }) => id),
    );
    const results = new Map(
      (await this.#column<StoredResult>(tx, 'result', ended)).map((result, index) => [ended[index], result]),
    );
    return new Map(
      rows.flatMap(({ id, key, status, queue, priority, interrupted }, index) => {
        const spec = specs[index];
        return spec
          ? [
              [
                key,
                { id, spec, queue, priority, interrupted, status: publicStatus(status), result: results.get(id) },
              ] as const,
            ]
          : [];
      }),
    );
  }

  /** The run's apply jobs: all of them, or those of these components. */
  async applies(tx: Transaction, runId: string, components?: string[]): Promise<ApplyRecord[]> {
    if (components?.length === 0) return [];
    const rows = await tx.job.findMany({
      where: { runId, kind: 'apply', component: { in: components } },
      select: { id: true, round: true, component: true, status: true },
    });
    const failed = rows.filter(({ status }) => publicStatus(status) === 'failed').map(({ id }) => id);
    const results = await this.#column<StoredResult>(tx, 'result', failed);
    const fates = new Map(failed.map((id, index) => [id, results[index]?.fates]));
    return rows.map(({ id, ...row }) => ({ ...row, fates: fates.get(id) }));
  }

  /** Cancels those of the run's jobs, of these kinds, that the job machine lets go. */
  async cancel(tx: Transaction, runId: string, kinds: readonly JobKind[] = JobKind.options): Promise<void> {
    const unfinished = kinds.flatMap((kind) => (['queued', 'running'] as const).map((status) => ({ kind, status })));
    const OR = unfinished.filter((job) => decideJob(job, { type: 'cancel' }) === 'cancelled');
    await tx.job.updateMany({ where: { runId, OR }, data: { status: 'cancelled', finishedAt: now() } });
  }

  #sealSpec(id: string, spec: JobSpec): Buffer {
    const json = JSON.stringify(spec);
    this.#keep(`spec ${id}`, json);
    return this.sealer.seal(COLUMNS.spec, { id }, json);
  }

  #keep(key: string, json: string): object {
    const content = JSON.parse(json) as object;
    this.#opened.set(key, content, { size: json.length });
    return content;
  }

  async #column<Content extends object>(
    tx: Statements,
    column: 'spec' | 'result',
    ids: readonly string[],
  ): Promise<(Content | undefined)[]> {
    const keyOf = (id: string): string => `${column} ${id}`;
    const found = new Map(ids.map((id) => [id, this.#opened.get(keyOf(id))]));
    const missing = ids.filter((id) => !found.get(id));
    for (const row of missing.length > 0 ? await readSealed(tx, column, missing) : []) {
      const json = this.sealer.open(COLUMNS[column], row);
      if (json) found.set(row.id, this.#keep(keyOf(row.id), json));
    }
    return ids.map((id) => found.get(id) as Content | undefined);
  }
}

function readSealed<Column extends 'spec' | 'result'>(
  tx: Statements,
  column: Column,
  ids: readonly string[],
): Promise<({ id: string } & Record<Column, Uint8Array | null>)[]> {
  return tx.$queryRaw`SELECT id, ${Prisma.raw(column)} FROM "Job" WHERE id = ANY(${ids}::text[])`;
}
