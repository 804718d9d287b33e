import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { poolOfQueue } from '#queue';
import { Database } from '../database/database.js';
import { liveSince } from '../workers/liveness.js';

const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800, 3600];

type PoolCounts = { pool: string; count: number }[];

/** Counters and histograms cover this server alone. Gauges are read from the database, so every server has the same. */
@Injectable()
export class Metrics {
  readonly #registry = new Registry();
  readonly #waits = new Histogram({
    name: 'stackd_job_wait_seconds',
    help: 'How long jobs were queued before a worker took them.',
    labelNames: ['pool'],
    buckets: SECONDS,
    registers: [this.#registry],
  });
  readonly #durations = new Histogram({
    name: 'stackd_job_duration_seconds',
    help: 'How long jobs ran.',
    labelNames: ['pool', 'kind', 'status'],
    buckets: SECONDS,
    registers: [this.#registry],
  });
  readonly #tokens = new Counter({
    name: 'stackd_tokens_minted_total',
    help: 'Identity tokens minted.',
    labelNames: ['operation'],
    registers: [this.#registry],
  });
  readonly #expiries = new Counter({
    name: 'stackd_leases_expired_total',
    help: 'Jobs whose worker went silent.',
    labelNames: ['pool', 'kind'],
    registers: [this.#registry],
  });

  constructor(private readonly db: Database) {
    this.#gauge('stackd_jobs_queued', 'Jobs that wait for a worker.', () => this.#jobs('queued'));
    this.#gauge('stackd_jobs_running', 'Jobs that a worker is running.', () => this.#jobs('running'));
    this.#gauge('stackd_workers', 'Workers that were heard from lately.', () => this.#workers());
  }

  jobStarted({ pool, waitSeconds }: { pool: string; waitSeconds: number }): void {
    this.#waits.observe({ pool }, waitSeconds);
  }

  jobFinished({ pool, kind, status, seconds }: { pool: string; kind: string; status: string; seconds: number }): void {
    this.#durations.observe({ pool, kind, status }, seconds);
  }

  leaseExpired(labels: { pool: string; kind: string }): void {
    this.#expiries.inc(labels);
  }

  tokenMinted(operation: string): void {
    this.#tokens.inc({ operation });
  }

  scrape(): Promise<string> {
    return this.#registry.metrics();
  }

  /** Every pool that a stack names is reported, even at zero: an alert on "no workers" needs the series to exist. */
  #gauge(name: string, help: string, read: () => Promise<PoolCounts>): void {
    const collect = async (): Promise<void> => {
      const [stacks, counts] = await Promise.all([this.db.stack.groupBy({ by: ['pool', 'applyPool'] }), read()]);
      gauge.reset();
      for (const pool of stacks.flatMap(({ pool, applyPool }) => [pool, applyPool ?? pool])) gauge.set({ pool }, 0);
      for (const { pool, count } of counts) gauge.inc({ pool }, count);
    };
    const gauge = new Gauge({ name, help, labelNames: ['pool'], registers: [this.#registry], collect });
  }

  async #jobs(status: 'queued' | 'running'): Promise<PoolCounts> {
    const groups = await this.db.job.groupBy({ by: ['queue'], where: { status }, _count: true });
    return groups.map(({ queue, _count }) => ({ pool: poolOfQueue(queue), count: _count }));
  }

  async #workers(): Promise<PoolCounts> {
    const groups = await this.db.worker.groupBy({
      by: ['pool'],
      where: { lastSeenAt: { gt: liveSince() } },
      _count: true,
    });
    return groups.map(({ pool, _count }) => ({ pool, count: _count }));
  }
}
