import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { logLines } from '../failures/installation.js';
import { startBalancer } from '../support/balancer.js';
import { gate, startCloud } from '../support/cloud.js';
import { type Cluster, startCluster } from '../support/cluster.js';
import { engines, tools } from '../support/tools.js';
import { type Evidence, fateOf, historyOf, tally, violationsIn } from './audit.js';
import { drawFaults, inflict, LEASE_SECONDS, type Members, victimOf } from './faults.js';
import { creationTime, Workload } from './workload.js';

const SEED = Number(process.env.FAULT_SEED ?? 1);
const faults = drawFaults(SEED, Number(process.env.FAULT_COUNT ?? 6));
const FAULTS_AT_ONCE = 2;

let cluster: Cluster;
let members: Members;
let evidence: Evidence;
let nextMark = gate();

async function startMembers(): Promise<Members> {
  cluster = await startCluster({ env: { STACKD_LEASE_SECONDS: String(LEASE_SECONDS) } });
  const servers = [await cluster.startServer(), await cluster.startServer()];
  const options = { serverUrl: (await startBalancer(servers)).url, args: ['--concurrency', '2'] };
  const env = { STACKD_ENGINE: `${tools.terraform},${tools.tofu}` };
  return {
    cluster,
    servers,
    workers: await Promise.all([1, 2, 3].map(() => cluster.startWorker({ ...options, env }))),
  };
}

/** Each fault waits for a resource to start, so that it strikes during an apply. */
async function inflictAll() {
  const down = new Map<object, Promise<unknown>>();
  for (const fault of faults) {
    if (down.size >= FAULTS_AT_ONCE) await Promise.race(down.values());
    nextMark = gate();
    await Promise.race([nextMark.opened, sleep(20_000, null, { ref: false })]);
    await sleep(fault.delayMs);
    const victim = victimOf(fault, { ...members, workers: members.workers.filter((worker) => !down.has(worker)) });
    await down.get(victim);
    const recovery = inflict(fault, victim).then(() => down.delete(victim));
    down.set(victim, recovery);
  }
  await Promise.all(down.values());
}

async function converge(workload: Workload) {
  const { status } = await workload.applyNext();
  return { stack: workload.stack.name, status, changesLeft: (await workload.stack.plan()).changes.length };
}

beforeAll(
  async () => {
    members = await startMembers();
    const cloud = await startCloud((mark) => (nextMark.open(), creationTime(mark)));
    const workloads = await Promise.all(
      [...engines, ...engines].map(({ name }, n) =>
        Workload.create(members.servers[n < 2 ? 0 : 1]!.client, cloud, `${name}-${n}`, name),
      ),
    );
    const began = Date.now();
    let calm = false;
    const working = workloads.map(async (workload) => {
      while (!calm) await workload.applyNext();
    });
    await Promise.all([inflictAll().finally(() => (calm = true)), ...working]);
    const seconds = Math.round((Date.now() - began) / 1000);

    // A busy machine must not pass for one more fault.
    for (const server of members.servers) server.env.STACKD_LEASE_SECONDS = '60';
    await Promise.all(members.servers.map((server) => server.restart()));
    const lastRuns = await Promise.all(workloads.map(converge));
    const { recoverable, ...history } = await historyOf(workloads);
    const { rows: jobs } = await withClient(cluster.databaseUrl, (db) => db.query('SELECT kind, attempt FROM "Job"'));
    const applyAttempts = jobs.filter(({ kind }) => kind === 'apply').map(({ attempt }) => attempt);
    evidence = { ...history, marks: cloud.marks, applyAttempts, lastRuns };

    if (!process.env.FAULT_COUNT) return;
    const runs = Object.values(evidence.runs);
    console.log({
      seed: SEED,
      seconds,
      faults: tally(faults.map(({ kind }) => kind)),
      runs: tally(runs.map(({ status }) => status)),
      errors: tally(runs.flatMap((run: any) => run.diagnostics.map(({ summary }) => summary))),
      jobs: tally(jobs.map(({ kind, attempt }) => `${kind}, started ${attempt} times`)),
      marks: tally(cloud.marks.map((mark) => fateOf(mark, evidence))),
      namedAtRisk: tally(runs.flatMap(({ atRisk }) => atRisk.map(({ step }) => step))),
      recoverable,
    });
  },
  300_000 + faults.length * 30_000,
);
afterAll(() => cluster.stop());

describe(`after ${faults.length} faults from seed ${SEED}`, () => {
  it('no resource is forgotten, no apply ran twice, no run is stuck, and a last run converges', () => {
    expect(violationsIn(evidence)).toEqual([]);
    expect(Object.keys(evidence.runs).length).toBeGreaterThanOrEqual(8);
  });

  it('no server met an error that it took for a bug', () => {
    const lines = members.servers.flatMap((server) => logLines(server.output().replaceAll(/^[^{].*\n?/gm, '')));
    expect(lines.filter(({ err }) => err?.stack)).toEqual([]);
  });

  it.each<[string, (planted: Evidence) => unknown]>([
    ['forgotten', ({ recorded, runs }) => [recorded.pop(), ...Object.values(runs).map((run) => (run.atRisk = []))]],
    ['made twice', ({ marks }) => marks.push(marks[0]!)],
    ['started twice', ({ unaskedRuns }) => unaskedRuns.push('run-planted')],
    ['an apply started', ({ applyAttempts }) => (applyAttempts[0] = 2)],
    ['stuck', ({ runs }) => (Object.values(runs)[0]!.status = 'applying')],
    ['not converged', ({ lastRuns }) => (lastRuns[0]!.changesLeft = 1)],
  ])('the audit finds a planted "%s"', (violation, plant) => {
    const planted = structuredClone(evidence);
    plant(planted);
    expect(violationsIn(planted)).toContainEqual(expect.stringMatching(`^${violation}`));
  });
});
