import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import pRetry from 'p-retry';
import type { Cluster, ClusterServer, ClusterWorker } from '../support/cluster.js';

export const LEASE_SECONDS = 4;

const KINDS = ['kill a worker', 'freeze a worker', 'kill a server', 'kill Valkey', 'kill PostgreSQL'] as const;

export interface Fault {
  kind: (typeof KINDS)[number];
  /** Chooses among the servers or the workers. */
  choice: number;
  /** From a resource's start to the fault. */
  delayMs: number;
  downMs: number;
}

export interface Members {
  cluster: Cluster;
  servers: ClusterServer[];
  workers: ClusterWorker[];
}

/** Dealt from shuffled packs, so that even a short series has every kind. */
export function drawFaults(seed: number, count: number): Fault[] {
  const pack = [...KINDS, 'kill a worker'] as const;
  const shuffled = fc.shuffledSubarray([...pack], { minLength: pack.length });
  const kinds = fc.sample(shuffled, { seed, numRuns: count, unbiased: true }).flat();
  const details = fc.record({ choice: fc.nat(5), delayMs: fc.nat(500), downMs: fc.nat(2000) });
  return fc.sample(details, { seed, numRuns: count, unbiased: true }).map((each, n) => ({ ...each, kind: kinds[n]! }));
}

export function victimOf({ kind, choice }: Fault, { cluster, servers, workers }: Members) {
  if (kind === 'kill Valkey') return cluster.valkey;
  if (kind === 'kill PostgreSQL') return cluster.postgres;
  const applying = workers.filter(isApplying);
  const candidates = kind === 'kill a server' ? servers : applying.length > 0 ? applying : workers;
  return candidates[choice % candidates.length]!;
}

function isApplying(worker: ClusterWorker) {
  const sinceStart = worker.output().split('"Worker started"').at(-1)!;
  return (
    sinceStart.split(/"kind":"apply".*"Job started"/).length > sinceStart.split(/"kind":"apply".*"Job ended"/).length
  );
}

/** Resolves when the victim is back. */
export async function inflict({ kind, downMs }: Fault, victim: ReturnType<typeof victimOf>) {
  if (kind === 'freeze a worker') {
    victim.signal('SIGSTOP');
    await sleep(LEASE_SECONDS * 1500 + downMs);
    victim.signal('SIGCONT');
    return;
  }
  await victim.kill();
  await sleep(downMs);
  // As a supervisor would: a server does not start while PostgreSQL is down.
  await pRetry(() => victim.restart(), { retries: 10, factor: 1 });
}
