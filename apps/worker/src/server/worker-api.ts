import { randomBytes, randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import {
  Assignment,
  Ephemeral,
  isProblem,
  type Recovery,
  type Registration,
  Subscription,
  WORKER_HEARTBEAT_MS,
  WORKER_PROTOCOL,
} from '#contracts';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { callServer, type Connection } from './call.js';
import { JobApi } from './job-api.js';

const RETRY_FOR_MS = 60_000;

/** The routes that take the worker token. */
@Injectable()
export class WorkerApi {
  readonly workerId = randomUUID();
  readonly #shutdown = new AbortController();
  readonly #connection: Connection;
  readonly #sandboxed: boolean;

  constructor(@Inject(SETTINGS) { serverUrl, workerToken, sandbox }: WorkerSettings) {
    this.#sandboxed = sandbox === 'on';
    this.#connection = { serverUrl, token: new Ephemeral(workerToken), shutdown: this.#shutdown.signal };
  }

  async register(json: Registration, signal?: AbortSignal): Promise<Subscription> {
    const limits = { retryForMs: RETRY_FOR_MS, timeoutMs: WORKER_HEARTBEAT_MS, signal };
    const answer = await callServer(this.#connection, {
      method: 'PUT',
      path: `/workers/${this.workerId}`,
      json,
      ...limits,
    });
    return Subscription.parse(JSON.parse(answer.toString()));
  }

  async signOff(): Promise<void> {
    const limits = { retryForMs: 0, timeoutMs: WORKER_HEARTBEAT_MS };
    await callServer(this.#connection, { method: 'DELETE', path: `/workers/${this.workerId}`, ...limits });
  }

  async recover(json: Recovery, signal?: AbortSignal): Promise<void> {
    await callServer(this.#connection, { method: 'POST', path: '/recoveries', json, retryForMs: 0, signal });
  }

  /** Undefined if the job is not this worker's to run. */
  async claim(jobId: string): Promise<{ assignment: Assignment; api: JobApi } | undefined> {
    const credential = new Ephemeral(randomBytes(32).toString('base64url'));
    try {
      const answer = await callServer(this.#connection, {
        method: 'POST',
        path: `/jobs/${encodeURIComponent(jobId)}/claim`,
        json: {
          protocol: WORKER_PROTOCOL,
          workerId: this.workerId,
          sandboxed: this.#sandboxed,
          credential: credential.reveal(),
        },
        retryForMs: RETRY_FOR_MS,
        timeoutMs: WORKER_HEARTBEAT_MS,
      });
      const assignment = Assignment.parse(JSON.parse(answer.toString()));
      return {
        assignment,
        api: new JobApi({ ...this.#connection, token: credential }, jobId, assignment.leaseSeconds),
      };
    } catch (error) {
      if (isProblem(error, 'job_not_claimable', 'not_found')) return undefined;
      throw error;
    }
  }

  /** From now on all calls, including those of running jobs, are retried only a few times. */
  limitRetries(): void {
    this.#shutdown.abort();
  }
}
