import type { Transaction } from '../database/database.js';

export interface OutboxTask {
  readonly subject: string;
  /** False when the task rescheduled itself. */
  readonly wasRequested: boolean;
  readonly isLastAttempt: boolean;
  /** Aborted when the server stops or loses the task. */
  readonly signal: AbortSignal;
  /** Throws if another server has taken the task over, and otherwise holds it until the transaction ends. */
  confirm(tx: Transaction): Promise<void>;
}

export interface TaskKind {
  /** After so many failures in a row, the task is dropped. */
  readonly attempts: number;
  /** Must be safe to repeat. The message of what it throws is shown to users. */
  perform(task: OutboxTask): Promise<{ againInMs: number } | void>;
}

/** Thrown to wait as the other system has asked, which does not count as a failure. */
export class Postponed extends Error {
  constructor(
    message: string,
    readonly until: Date,
  ) {
    super(message);
  }
}
