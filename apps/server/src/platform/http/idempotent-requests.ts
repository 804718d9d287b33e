import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { fromNow, now } from '../database/clock.js';
import { Database } from '../database/database.js';
import { Logger } from '../logger.js';
import { sealedColumn } from '../sealing/sealed-column.js';
import { Sealer } from '../sealing/sealer.js';

export const IDEMPOTENCY_MS = 24 * 3600_000;
const LEASE_MS = 15_000;
const POLL_MS = 100;

export interface RequestIdentity {
  key: string;
  fingerprint: string;
}

const ANSWER = sealedColumn('IdempotentRequest', 'answer').json<{ body: unknown }>();

/** A lease rather than a lock: repeats that waited on a lock would take the connections that the first one needs. */
@Injectable()
export class IdempotentRequests {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly logger: Logger,
  ) {}

  /** Does the work, or waits for whoever is doing it and gives their answer. A failure is not remembered. */
  async once({ key, fingerprint }: RequestIdentity, work: () => Promise<unknown>): Promise<unknown> {
    await this.db.idempotentRequest.deleteMany({ where: { createdAt: { lt: fromNow(-IDEMPOTENCY_MS) } } });
    const attempt = randomUUID();
    for (;;) {
      const data = { key, fingerprint, attempt, leaseEndsAt: nextLeaseEnd() };
      const { count } = await this.db.idempotentRequest.createMany({ data, skipDuplicates: true });
      if (count > 0) return this.#perform({ key, attempt }, work);

      const first = await this.db.idempotentRequest.findUnique({ where: { key } });
      if (first && first.fingerprint !== fingerprint) {
        throw new ProblemError(
          'idempotency_conflict',
          'This Idempotency-Key was used for another request. Use a new one.',
        );
      }
      if (first?.answer) return this.sealer.open(ANSWER, first)?.body;
      await this.db.idempotentRequest.deleteMany({ where: { key, answer: null, leaseEndsAt: { lt: now() } } });
      await sleep(POLL_MS);
    }
  }

  async #perform(where: { key: string; attempt: string }, work: () => Promise<unknown>): Promise<unknown> {
    const requests = this.db.idempotentRequest;
    const renewal = setInterval(
      () => void this.#record(requests.updateMany({ where, data: { leaseEndsAt: nextLeaseEnd() } })),
      LEASE_MS / 3,
    );
    try {
      const body = await work();
      const answer = this.sealer.seal(ANSWER, where, { body });
      await this.#record(requests.updateMany({ where, data: { answer } }));
      return body;
    } catch (error) {
      await this.#record(requests.deleteMany({ where }));
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  /** The caller must hear how the work went, even if that cannot be written down. */
  async #record(write: Promise<unknown>): Promise<void> {
    await write.catch((err: unknown) => this.logger.warn({ err }, 'Could not record an idempotent request'));
  }
}

function nextLeaseEnd(): Date {
  return fromNow(LEASE_MS);
}
