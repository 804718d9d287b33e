import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800, 3600];

/** Counters and histograms cover this server alone. Gauges are read from the database, so every server has the same. */
@Injectable()
export class Metrics {
  readonly #registry = new Registry();
  readonly #gaugeUpdates: (() => Promise<void>)[] = [];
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

  async scrape(): Promise<string> {
    await Promise.all(this.#gaugeUpdates.map((update) => update()));
    return this.#registry.metrics();
  }

  /** Gauges with a value for each pool. A scrape reads the pools once for all of them. */
  addPoolGauges<Field extends string>(
    definitions: readonly (readonly [name: string, help: string, field: Field])[],
    read: () => Promise<({ pool: string } & Record<Field, number>)[]>,
  ): void {
    const gauges = definitions.map(([name, help, field]) => ({
      field,
      gauge: new Gauge({ name, help, labelNames: ['pool'], registers: [this.#registry] }),
    }));
    this.#gaugeUpdates.push(async () => {
      const pools = await read();
      for (const { field, gauge } of gauges) {
        gauge.reset();
        for (const counts of pools) gauge.set({ pool: counts.pool }, counts[field]);
      }
    });
  }
}
