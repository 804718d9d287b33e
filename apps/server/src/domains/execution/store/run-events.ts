import { Injectable } from '@nestjs/common';
import type { RunEvent } from '#contracts';
import {
  Database,
  Notifications,
  sealedColumn,
  Sealer,
  type Statements,
  type Transaction,
} from '../../../platform/index.js';

const CHANNEL = 'run-events';
export const READ_AT_ONCE = 500;

export type StatusEvent = Extract<RunEvent, { type: 'run' }>;
type StatusObserver = (tx: Transaction, runId: string, event: StatusEvent) => Promise<void>;

const DATA = sealedColumn('RunEvent', 'data').json<RunEvent>();

/** Each run's events, numbered from 1 without gaps. */
@Injectable()
export class RunEvents {
  readonly #observers: StatusObserver[] = [];

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly notifications: Notifications,
  ) {}

  async append(tx: Transaction, runId: string, events: readonly RunEvent[]): Promise<void> {
    await this.store(tx, runId, events);
    // Statuses that a run passes through within one transaction were never true for anyone else.
    const status = events.findLast((event) => event.type === 'run');
    if (status) for (const observer of this.#observers) await observer(tx, runId, status);
  }

  /** As `append`, but no observer is told. */
  async store(tx: Statements, runId: string, events: readonly RunEvent[]): Promise<void> {
    if (events.length === 0) return;
    // The row lock that this takes makes events visible in the order of their numbers.
    const [{ eventCount }] = await tx.$queryRaw<[{ eventCount: number }]>`
      UPDATE "Run" SET "eventCount" = "eventCount" + ${events.length} WHERE id = ${runId} RETURNING "eventCount"`;
    const last = eventCount - events.length;
    const sealed = events.map((event, index) => this.sealer.seal(DATA, { runId, sequence: last + index + 1 }, event));
    await tx.$executeRaw`
      WITH stored AS (
        INSERT INTO "RunEvent" ("runId", sequence, data)
        SELECT ${runId}, ${last}::int + place, data FROM unnest(${sealed}::bytea[]) WITH ORDINALITY AS event (data, place)
      ) ${this.notifications.statement(`${CHANNEL} ${runId}`, '')}`;
  }

  /** The observer is called within the transaction that changes a run's status, after the run's row is written. */
  observeStatus(observer: StatusObserver): void {
    this.#observers.push(observer);
  }

  async after(runId: string, sequence: number): Promise<{ sequence: number; event: RunEvent }[]> {
    const rows = await this.db.direct.$queryRaw<{ sequence: number; data: Uint8Array }[]>`
      SELECT sequence, data FROM "RunEvent" WHERE "runId" = ${runId} AND sequence > ${sequence}
      ORDER BY sequence LIMIT ${READ_AT_ONCE}`;
    return rows.map((row) => ({ sequence: row.sequence, event: this.sealer.open(DATA, { runId, ...row }) }));
  }

  /** Gives a function that stops listening. */
  listen(runId: string, onNews: () => void): () => void {
    return this.notifications.listen(`${CHANNEL} ${runId}`, onNews, onNews);
  }
}
