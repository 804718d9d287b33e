import { randomBytes, randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { Inject, Injectable } from '@nestjs/common';
import {
  Assignment,
  type Claim,
  Ephemeral,
  MAX_CLAIM_WAIT_MS,
  type Recovery,
  type Registration,
  WORKER_HEARTBEAT_MS,
  WORKER_PROTOCOL,
} from '#contracts';
import { ignore } from '#errors';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { callServer, type Connection, ServerUnavailable } from './call.js';
import { JobApi } from './job-api.js';

const RETRY_FOR_MS = 60_000;
/** How long a withdrawn claim waits for its answer. If it got a job after all, the server gives that to another worker. */
const WITHDRAWAL_MS = 2000;

/** What decides which jobs a worker can run. */
export type WorkerTerms = Omit<Registration, 'name'>;

export interface Granted {
  assignment: Assignment;
  api: JobApi;
}

/** The routes that take the worker token. */
@Injectable()
export class WorkerApi {
  readonly workerId = randomUUID();
  readonly #shutdown = new AbortController();
  readonly #connection: Connection;
  /** The credential of a claim that got no answer. It is sent again until it has a job, which it may have already. */
  #unanswered: Ephemeral<string> | undefined;

  constructor(@Inject(SETTINGS) { serverUrl, workerToken }: WorkerSettings) {
    this.#connection = { serverUrl, token: new Ephemeral(workerToken), shutdown: this.#shutdown.signal };
  }

  async register(json: Registration, signal?: AbortSignal): Promise<void> {
    const limits = { retryForMs: RETRY_FOR_MS, timeoutMs: WORKER_HEARTBEAT_MS, signal };
    await callServer(this.#connection, { method: 'PUT', path: `/workers/${this.workerId}`, json, ...limits });
  }

  async signOff(): Promise<void> {
    const limits = { retryForMs: 0, timeoutMs: WORKER_HEARTBEAT_MS };
    await callServer(this.#connection, { method: 'DELETE', path: `/workers/${this.workerId}`, ...limits });
  }

  async recover(json: Recovery, signal?: AbortSignal): Promise<void> {
    await callServer(this.#connection, { method: 'POST', path: '/recoveries', json, retryForMs: 0, signal });
  }

  /** Waits some seconds for a job, or until `unwanted` is aborted. A job that it gives even then must be run. */
  async claim(terms: WorkerTerms, unwanted: AbortSignal): Promise<Granted | undefined> {
    const repeated = this.#unanswered !== undefined;
    const credential = this.#unanswered ?? new Ephemeral(randomBytes(32).toString('base64url'));
    const claim: Claim = {
      ...terms,
      protocol: WORKER_PROTOCOL,
      credential: credential.reveal(),
      repeated,
      waitMs: MAX_CLAIM_WAIT_MS,
    };
    const answer = await this.#poll(claim, unwanted).catch((error: unknown) => {
      this.#unanswered = error instanceof ServerUnavailable ? credential : undefined;
      throw error;
    });
    if (answer.length === 0) return undefined;
    this.#unanswered = undefined;
    const assignment = Assignment.parse(JSON.parse(answer.toString()));
    const { jobId, leaseSeconds } = assignment;
    return { assignment, api: new JobApi({ ...this.#connection, token: credential }, jobId, leaseSeconds) };
  }

  /** From now on all calls, including those of running jobs, are retried only a few times. */
  limitRetries(): void {
    this.#shutdown.abort();
  }

  async #poll(json: Claim, unwanted: AbortSignal): Promise<Buffer> {
    const hangUp = new AbortController();
    const once = { path: `/workers/${this.workerId}/claims`, retryForMs: 0, signal: hangUp.signal };
    let withdrawal: Promise<unknown> | undefined;
    using _withdraw = addAbortListener(unwanted, () => {
      setTimeout(() => hangUp.abort(new ServerUnavailable('The claim got no answer.')), WITHDRAWAL_MS).unref();
      withdrawal = callServer(this.#connection, { ...once, method: 'DELETE' }).catch(ignore);
    });
    const timeoutMs = MAX_CLAIM_WAIT_MS + WORKER_HEARTBEAT_MS;
    return await callServer(this.#connection, { ...once, method: 'POST', json, timeoutMs }).finally(() => withdrawal);
  }
}
