import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { logLines } from '../failures/installation.js';
import { startBalancer } from '../support/balancer.js';
import { skewedClock } from '../support/clock.js';
import { type Cluster, startCluster } from '../support/cluster.js';
import { startSmallDisk } from '../support/small-disk.js';
import { engines, tools } from '../support/tools.js';
import { type Evidence, fateOf, historyOf, tally, violationsIn } from './audit.js';
import { watchEngines } from './engines.js';
import { drawFaults, inflict, LEASE_SECONDS, type Members, victimOf } from './faults.js';
import { Workload } from './workload.js';
import { ISOLATED_NETWORK } from '../support/daemon.js';
import { startWorld, type World } from './world.js';

const SEED = Number(process.env.FAULT_SEED ?? 1);
const faults = drawFaults(SEED, Number(process.env.FAULT_COUNT ?? 8));
const FAULTS_AT_ONCE = 2;

let cluster: Cluster;
let members: Members;
let evidence: Evidence;
let world: World;

async function startMembers(): Promise<Members> {
  cluster = await startCluster({ env: { STACKD_LEASE_SECONDS: String(LEASE_SECONDS), ...ISOLATED_NETWORK } });
  const servers = [
    await cluster.startServer({ env: skewedClock(40) }),
    await cluster.startServer({ env: skewedClock(-40) }),
  ];
  const options = { serverUrl: (await startBalancer(servers)).url, args: ['--concurrency', '2'] };
  const env = { STACKD_ENGINE: `${tools.terraform},${tools.tofu}` };
  const startWorker = async () => {
    const disk = await startSmallDisk({ megabytes: 512 });
    return Object.assign(await cluster.startWorker({ ...options, env, disk }), { disk });
  };
  return { cluster, servers, workers: await Promise.all([1, 2, 3].map(startWorker)) };
}

/** Each fault waits for a resource to start, so that it strikes during an apply. */
async function inflictAll() {
  const down = new Map<object, Promise<unknown>>();
  for (const fault of faults) {
    if (down.size >= FAULTS_AT_ONCE) await Promise.race(down.values());
    const nextMark = world.nextMark(fault.kind === 'kill a provider' ? 'byProvider' : 'any');
    await Promise.race([nextMark, sleep(20_000, null, { ref: false })]);
    if (fault.kind !== 'kill a provider') await sleep(fault.delayMs);
    const victim = victimOf(fault, { ...members, workers: members.workers.filter((worker) => !down.has(worker)) });
    await down.get(victim);
    const recovery = inflict(fault, victim).then(() => down.delete(victim));
    down.set(victim, recovery);
  }
  await Promise.all(down.values());
}

async function converge(workload: Workload) {
  await workload.finishQueued();
  const { status } = await workload.applyNext(1);
  return { stack: workload.stack.name, status, changesLeft: (await workload.stack.plan()).changes.length };
}

beforeAll(
  async () => {
    members = await startMembers();
    world = await startWorld();
    const stopWatching = watchEngines();
    const workloads = await Promise.all(
      [...engines, ...engines].map(({ name }, n) =>
        Workload.create(members.servers[n < 2 ? 0 : 1]!.client, world, `${name}-${n}`, name),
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
    const { rows: jobs } = await withClient(cluster.databaseUrl, (db) =>
      db.query(`SELECT kind, attempt,
        (SELECT count(DISTINCT attempt)::int FROM "JobProgress" WHERE "jobId" = id) AS "heardOf" FROM "Job"`),
    );
    const applyAttempts = jobs.filter(({ kind }) => kind === 'apply').map(({ heardOf }) => heardOf);
    evidence = { ...history, marks: world.marks, sightings: stopWatching(), applyAttempts, lastRuns };

    if (!process.env.FAULT_COUNT) return;
    const runs = Object.values(evidence.runs);
    console.log({
      seed: SEED,
      seconds,
      faults: tally(faults.map(({ kind }) => kind)),
      runs: tally(runs.map(({ status }) => status)),
      errors: tally(runs.flatMap((run: any) => run.diagnostics.map(({ summary }) => summary))),
      jobs: tally(jobs.map(({ kind, attempt }) => `${kind}, started ${attempt} times`)),
      marks: tally(world.marks.map((mark) => fateOf(mark, evidence))),
      namedAtRisk: tally(runs.flatMap(({ atRisk }) => atRisk.map(({ step }) => step))),
      holdsEnded: tally(workloads.flatMap(({ holds }) => holds)),
      enginesSeen: new Set(evidence.sightings.flat().map(({ pid }) => pid)).size,
      recoverable,
    });
  },
  300_000 + faults.length * 30_000,
);
afterAll(async () => {
  await Promise.all([cluster.stop(), world.stop()]);
  await Promise.all(members.workers.map(({ disk }) => disk.stop()));
});

describe(`after ${faults.length} faults from seed ${SEED}`, () => {
  it('nothing is forgotten or made twice, no two engines apply one component, no run is stuck, and a last run converges', () => {
    expect(violationsIn(evidence)).toEqual([]);
    expect(Object.keys(evidence.runs).length).toBeGreaterThanOrEqual(8);
  });

  it('no server met an error that it took for a bug', () => {
    const lines = members.servers.flatMap((server) => logLines(server.output().replaceAll(/^[^{].*\n?/gm, '')));
    expect(lines.filter(({ err }) => err?.stack)).toEqual([]);
  });

  it.each<[string, (planted: Evidence) => unknown]>([
    ['forgotten', (planted) => ([planted.recorded, planted.tainted] = [[], []])],
    [
      'made twice',
      ({ marks, tainted }) => marks.push(marks.find(({ id, deletedAt }) => !deletedAt && !tainted.includes(id))!),
    ],
    [
      'two engines at once',
      ({ sightings }) => sightings.map((seen) => seen[0] && seen.push({ ...seen[0], sandbox: 'other' })),
    ],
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
