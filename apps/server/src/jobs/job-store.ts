import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { JobStatus, type JobResult, type ResourceAtRisk } from '#contracts';
import type { JobRecord, JobSpec } from '#planner';
import type { Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

export type StoredResult = JobResult & { readonly atRisk?: ResourceAtRisk[] };

export interface StoredJob extends JobRecord {
  readonly id: string;
  readonly result?: StoredResult;
}

const CACHE_BYTES = 48 * 2 ** 20;

/** The sealed parts of jobs. Each is written once, so an opened one can be kept. */
@Injectable()
export class JobStore {
  readonly #opened = new LRUCache<string, object>({ maxSize: CACHE_BYTES });

  constructor(private readonly sealer: Sealer) {}

  sealSpec(id: string, spec: JobSpec): Buffer<ArrayBuffer> {
    const json = Buffer.from(JSON.stringify(spec));
    this.#keep(`Job.spec:${id}`, json);
    return this.sealer.seal(`Job.spec:${id}`, json);
  }

  sealResult(id: string, result: StoredResult): Buffer<ArrayBuffer> {
    return this.sealer.sealJson(`Job.result:${id}`, result);
  }

  /** Call it once the result is committed, which spares the next pass a query. */
  keepResult(id: string, result: StoredResult): void {
    this.#keep(`Job.result:${id}`, Buffer.from(JSON.stringify(result)));
  }

  async spec(tx: Transaction, id: string): Promise<JobSpec> {
    const [spec] = await this.#column<JobSpec>(tx, 'spec', [id]);
    if (!spec) throw new Error(`Job ${id} is gone`);
    return spec;
  }

  async byKey(
    tx: Transaction,
    { runId, round }: { runId: string; round: number },
    key: string,
  ): Promise<{ id: string; result?: StoredResult }> {
    const { id } = await tx.job.findUniqueOrThrow({
      where: { runId_round_key: { runId, round, key } },
      select: { id: true },
    });
    const [result] = await this.#column<StoredResult>(tx, 'result', [id]);
    return { id, result };
  }

  /** By key. A job that was cancelled before it ended counts as never made. */
  async ofRound(tx: Transaction, runId: string, round: number): Promise<Map<string, StoredJob>> {
    const rows = await tx.$queryRaw<{ id: string; key: string; status: string; priority: number }[]>`
      SELECT id, key, status, priority FROM "Job"
      WHERE "runId" = ${runId} AND round = ${round} AND status <> 'cancelled' ORDER BY id`;
    const ended = rows.filter(({ status }) => status === 'succeeded' || status === 'failed').map(({ id }) => id);
    const specs = await this.#column<JobSpec>(
      tx,
      'spec',
      rows.map(({ id }) => id),
    );
    const results = new Map(
      (await this.#column<StoredResult>(tx, 'result', ended)).map((result, index) => [ended[index], result]),
    );
    return new Map(
      rows.flatMap(({ id, key, status, priority }, index) => {
        const spec = specs[index];
        return spec
          ? [[key, { id, spec, priority, status: JobStatus.parse(status), result: results.get(id) }] as const]
          : [];
      }),
    );
  }

  #keep(place: string, json: Buffer): object {
    const content = JSON.parse(json.toString()) as object;
    this.#opened.set(place, content, { size: json.length });
    return content;
  }

  async #column<Content extends object>(
    tx: Transaction,
    column: 'spec' | 'result',
    ids: readonly string[],
  ): Promise<(Content | undefined)[]> {
    const place = (id: string): string => `Job.${column}:${id}`;
    const found = new Map(ids.map((id) => [id, this.#opened.get(place(id))]));
    const missing = ids.filter((id) => !found.get(id));
    const select = { id: true, spec: column === 'spec', result: column === 'result' };
    for (const row of missing.length > 0 ? await tx.job.findMany({ where: { id: { in: missing } }, select }) : []) {
      const sealed = row[column];
      if (!sealed) continue;
      found.set(row.id, this.#keep(place(row.id), this.sealer.open(place(row.id), sealed)));
    }
    return ids.map((id) => found.get(id) as Content | undefined);
  }
}
