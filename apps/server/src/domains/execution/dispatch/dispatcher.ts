import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { type Claim, ProblemError } from '#contracts';
import { JobQueue, type Message } from '#queue';
import { Database, hashToken, isUniqueViolation, Logger, Notifications, Settings } from '../../../platform/index.js';
import { type WorkerScope, WorkerTokens } from '../../access/index.js';
import { queuesOf } from '../../workers/index.js';
import type { HeldJob } from '../store/held-job.js';
import { type Claimant, Claims } from './claims.js';
import { WaitingClaim } from './waiting-claim.js';

const WITHDRAWALS = 'claim-withdrawals';
const RECONNECT_MS = 500;

interface Sender {
  readonly workerId: string;
  readonly scope: WorkerScope;
}

/**
 * Takes from the queues for the workers that wait on this server. A message is good for one claim, but not of a certain
 * job: whose turn it is depends on what runs at that moment, which only the database knows.
 */
@Injectable()
export class Dispatcher implements OnModuleInit, OnModuleDestroy {
  /** The longest waiting first. */
  readonly #waiting = new Set<WaitingClaim>();
  readonly #served = new Set<string>();
  #isClosing = false;

  constructor(
    private readonly db: Database,
    private readonly queue: JobQueue,
    private readonly claims: Claims,
    private readonly tokens: WorkerTokens,
    private readonly notifications: Notifications,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.notifications.listen(WITHDRAWALS, (worker) => {
      for (const claim of this.#waiting) if (claim.worker === worker) claim.end();
    });
  }

  onModuleDestroy(): void {
    this.#isClosing = true;
    for (const claim of this.#waiting) claim.end();
  }

  /** Undefined if no job came in time, or if the worker has withdrawn or hung up. */
  async claim(request: Claim & Sender & { token: string }, response: ServerResponse): Promise<HeldJob | undefined> {
    const claimant = { ...request, queues: queuesOf(request.scope, request) };
    const earlier = request.repeated ? await this.claims.startedWith(claimant) : undefined;
    if (earlier || response.destroyed) return earlier;
    if (this.#isClosing) throw new ProblemError('unavailable', 'This server is shutting down.');

    const claim = new WaitingClaim(keyOf(request), claimant.queues, () => this.#startNext(claimant, request.token));
    // A request that the worker has given up may still get a job. Its next one must find that well within the lease.
    const timer = setTimeout(claim.end, Math.min(request.waitMs, (this.settings.leaseSeconds * 1000) / 3));
    response.once('close', claim.end);
    this.#waiting.add(claim);
    for (const queue of claim.queues) if (!this.#served.has(queue)) void this.#serve(queue);
    try {
      return await claim.answer;
    } catch (error) {
      if (isUniqueViolation(error)) return await this.claims.startedWith(claimant);
      throw error;
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(claim);
    }
  }

  /** Unlike hanging up, this cannot lose an answer that is on its way. */
  withdraw(sender: Sender): Promise<void> {
    return this.notifications.notify(this.db, WITHDRAWALS, keyOf(sender));
  }

  async #startNext(claimant: Claimant, token: string): Promise<HeldJob | undefined> {
    // It may have been revoked during the wait.
    await this.tokens.scopeOf(token);
    return this.claims.startNext(claimant);
  }

  async #serve(queue: string): Promise<void> {
    this.#served.add(queue);
    while (this.#firstWaitingOn(queue)) {
      try {
        const message = await this.queue.take(queue);
        if (message) await this.#spend(message, queue);
      } catch (err) {
        if (this.#isClosing) break;
        this.logger.warn({ err }, 'Could not take from the queue');
        await sleep(RECONNECT_MS, undefined, { ref: false });
      }
    }
    this.#served.delete(queue);
  }

  /** The message stays if it was not used, or if the turn fell to a job of another queue. */
  async #spend(message: Message, queue: string): Promise<void> {
    let claim: WaitingClaim | undefined;
    while ((claim = this.#firstWaitingOn(queue))?.attempt) await claim.attempt;
    const outcome = await claim?.tryToClaim();
    const isSpent = outcome === 'none' || (typeof outcome === 'object' && outcome.queue === queue);
    await (isSpent ? message.remove() : message.putBack());
  }

  #firstWaitingOn(queue: string): WaitingClaim | undefined {
    for (const claim of this.#waiting) if (claim.waitsOn(queue)) return claim;
    return undefined;
  }
}

/** With the token's name, so that no worker withdraws the claim of one with another token. */
function keyOf({ workerId, scope }: Sender): string {
  return hashToken(JSON.stringify([scope.name, workerId]));
}
