import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import pRetry from 'p-retry';
import type { Cluster, ClusterServer, ClusterWorker } from '../support/cluster.js';
import { descendantsOf } from '../support/process.js';
import type { SmallDisk } from '../support/small-disk.js';

export const LEASE_SECONDS = 4;

const KINDS = [
  'kill a worker',
  'freeze a worker',
  'kill a provider',
  "fill a worker's disk",
  'kill a server',
  "skew a server's clock",
  'kill Valkey',
  'kill PostgreSQL',
] as const;

const PROVIDER = 'terraform-provider-vault_v5.9.0';

export type Worker = ClusterWorker & { disk: SmallDisk };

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
  workers: Worker[];
}

/** Dealt from shuffled packs, so that even a short series has every kind. */
export function drawFaults(seed: number, count: number): Fault[] {
  const shuffled = fc.shuffledSubarray([...KINDS], { minLength: KINDS.length });
  const kinds = fc.sample(shuffled, { seed, numRuns: count, unbiased: true }).flat();
  const details = fc.record({ choice: fc.nat(5), delayMs: fc.nat(500), downMs: fc.nat(2000) });
  return fc.sample(details, { seed, numRuns: count, unbiased: true }).map((each, n) => ({ ...each, kind: kinds[n]! }));
}

export function victimOf({ kind, choice }: Fault, { cluster, servers, workers }: Members) {
  if (kind === 'kill Valkey') return cluster.valkey;
  if (kind === 'kill PostgreSQL') return cluster.postgres;
  if (kind === 'kill a server' || kind === "skew a server's clock") return servers[choice % servers.length]!;
  const busy = workers.filter(
    (worker) => isApplying(worker) && (kind !== 'kill a provider' || providersOf(worker).length),
  );
  const candidates = busy.length > 0 ? busy : workers;
  return candidates[choice % candidates.length]!;
}

const providersOf = ({ pid }: Worker) => descendantsOf(pid, PROVIDER);

function isApplying(worker: ClusterWorker) {
  const sinceStart = worker.output().split('"Worker started"').at(-1)!;
  return (
    sinceStart.split(/"kind":"apply".*"Job started"/).length > sinceStart.split(/"kind":"apply".*"Job ended"/).length
  );
}

/** Resolves when the victim is back. */
export async function inflict({ kind, downMs }: Fault, victim: ReturnType<typeof victimOf>) {
  if (kind === "skew a server's clock") return victim.signal('SIGUSR2');
  if (kind === 'kill a provider') {
    // One may end by itself at this very moment.
    for (const pid of providersOf(victim as Worker)) spawnSync('kill', ['-KILL', String(pid)]);
    return;
  }
  if (kind === "fill a worker's disk") {
    const { disk } = victim as Worker;
    // Again and again, since an engine makes room by truncating its state.
    for (const end = Date.now() + 2000 + downMs; Date.now() < end; await sleep(5)) disk.fill();
    return disk.free();
  }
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
