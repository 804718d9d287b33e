import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Database, type Transaction } from '../database/database.js';
import { Notifications } from '../database/notifications.js';
import type { OutboxTaskRow } from '../database/rows.js';
import { Logger } from '../logger.js';
import { type Loop, Periodic } from '../periodic.js';
import { Settings } from '../settings.js';
import { Outbox, OUTBOX_CHANNEL, type Reschedule } from './outbox.js';
import { Postponed, type TaskKind } from './task.js';

/** For each kind, so that a receiver that hangs holds up no push. */
const TASKS_AT_ONCE = 4;
const POLL_MS = { least: 50, most: 10_000 };
const MAX_RETRY_MS = 3_600_000;

/** Does the outbox's tasks. Every server runs one, and a lease keeps each task with one server at a time. */
@Injectable()
export class OutboxRunner implements OnApplicationBootstrap, BeforeApplicationShutdown {
  readonly #kinds = new Map<string, TaskKind & { running: Set<Promise<void>> }>();
  readonly #controls = new Set<AbortController>();
  #loop?: Loop;

  constructor(
    private readonly db: Database,
    private readonly outbox: Outbox,
    private readonly notifications: Notifications,
    private readonly settings: Settings,
    private readonly periodic: Periodic,
    private readonly logger: Logger,
  ) {}

  register(name: string, kind: TaskKind): void {
    this.#kinds.set(name, { ...kind, running: new Set() });
  }

  onApplicationBootstrap(): void {
    this.#loop = this.periodic.every(POLL_MS.most, 'Could not read the outbox', () => this.#startDueTasks());
    this.notifications.listen(OUTBOX_CHANNEL, this.#loop.run, this.#loop.run);
  }

  async beforeApplicationShutdown(): Promise<void> {
    for (const control of this.#controls) control.abort();
    await Promise.all([...this.#kinds.values()].flatMap(({ running }) => [...running]));
  }

  /** Gives the time until there may be more to start. */
  async #startDueTasks(): Promise<number> {
    let soonest = POLL_MS.most;
    for (const { kind: name, ms } of await this.outbox.waits()) {
      const kind = this.#kinds.get(name);
      if (!kind || kind.running.size >= TASKS_AT_ONCE) continue;
      soonest = Math.min(soonest, ms);
      if (ms > 0) continue;
      for (const row of await this.outbox.claim(name, TASKS_AT_ONCE - kind.running.size)) {
        const work = this.#perform(row, kind).finally(() => {
          kind.running.delete(work);
          void this.#loop?.run();
        });
        kind.running.add(work);
      }
    }
    return Math.max(soonest, POLL_MS.least);
  }

  async #perform(row: OutboxTaskRow, kind: TaskKind): Promise<void> {
    const control = new AbortController();
    const confirm = async (tx: Transaction): Promise<void> => {
      if (!(await this.outbox.renew(tx, row))) control.abort();
      control.signal.throwIfAborted();
    };
    const renewing = setInterval(
      () => void confirm(this.db).catch(() => undefined),
      (this.settings.leaseSeconds * 1000) / 3,
    );
    this.#controls.add(control);
    try {
      const { subject, requests, failures } = row;
      const { signal } = control;
      const task = {
        subject,
        signal,
        confirm,
        wasRequested: requests > 0,
        isLastAttempt: failures + 1 >= kind.attempts,
      };
      const reschedule = await kind.perform(task).then(
        (next) => (next ? { inMs: next.againInMs, failures: 0, error: null } : undefined),
        (error: Error) => this.#afterFailure(row, error, task),
      );
      clearInterval(renewing);
      await this.outbox.release(row, reschedule);
    } catch (err) {
      this.logger.warn({ err, kind: row.kind }, 'Could not record a task, so it will be done again');
    } finally {
      clearInterval(renewing);
      this.#controls.delete(control);
    }
  }

  #afterFailure(
    { kind, subject, failures }: OutboxTaskRow,
    error: Error,
    { signal, isLastAttempt }: { signal: AbortSignal; isLastAttempt: boolean },
  ): Reschedule | undefined {
    if (signal.aborted) return { inMs: 0, failures, error: 'The server stopped while it was at work on this.' };
    if (error instanceof Postponed) return { inMs: error.until.getTime() - Date.now(), failures, error: error.message };
    this.logger.warn({ kind, subject, reason: error.message }, isLastAttempt ? 'Gave a task up' : 'A task failed');
    if (isLastAttempt) return undefined;
    return { inMs: Math.min(1000 * 4 ** failures, MAX_RETRY_MS), failures: failures + 1, error: error.message };
  }
}
