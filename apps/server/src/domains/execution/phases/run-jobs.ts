import { Injectable } from '@nestjs/common';
import { EngineRelease, type JobKind } from '#contracts';
import { addressBefore, type JobRequest } from '#planner';
import { queueName } from '#queue';
import { ENGINE_TITLES } from '#stacks';
import { newId } from '../../../platform/index.js';
import { operationOf } from '../../access/index.js';
import { InstanceRecords } from '../../deployments/index.js';
import { WorkersService } from '../../workers/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { type Jobs, JobStore, type StoredJob } from '../store/job-store.js';

/** The jobs of an open run's current round. */
@Injectable()
export class RunJobs {
  constructor(
    private readonly store: JobStore,
    private readonly workers: WorkersService,
    private readonly records: InstanceRecords,
  ) {}

  /** Also brings the run's report up to date with what the jobs used and left at risk. */
  async load({ tx, row, report }: OpenRun): Promise<Jobs> {
    const jobs = await this.store.ofRound(tx, row.id, row.round);
    const results = [...jobs.values()].flatMap(({ result }) => result ?? []);
    const providers = [...report.providers, ...results.flatMap((result) => result.providers)];
    report.providers = [...new Map(providers.map((each) => [`${each.source} ${each.hash}`, each])).values()];
    report.atRisk = results.flatMap(({ atRisk = [] }) => atRisk);
    return jobs;
  }

  /** Creates the jobs requested, and says so if what is waiting has no worker to go to. */
  async dispatch(run: OpenRun, requests: readonly JobRequest[], existing: Jobs): Promise<void> {
    const queued = [...existing.values()].filter(({ status }) => status === 'queued');
    // If some wait already, so will the new ones.
    run.backlog = queued.length > 0 ? queued.length + requests.length : 0;
    await this.#followPools(run, queued);
    if (requests.length > 0) await this.#create(run, requests);
    await run.send({ type: 'wait', reason: requests.length === 0 ? await this.missingWorker(run, existing) : null });
  }

  /** Names the worker that the run needs, if none of its jobs is running and no live worker can take the next. */
  async missingWorker(run: OpenRun, jobs: Jobs): Promise<string | null> {
    const next = [...jobs.values()].find(({ status }) => status === 'queued');
    if (!next || [...jobs.values()].some(({ status }) => status === 'running')) return null;
    const { name, version } = engineOf(run);
    const pool = poolFor(run, next.spec.kind);
    const live = await this.liveEngines(run, next.spec.kind);
    if (live.some((each) => each.name === name && each.version === version)) return null;
    return `Waiting for a worker in pool "${pool}" with ${ENGINE_TITLES[name]} ${version}.${await this.sandboxAdvice(run)}`;
  }

  liveEngines(run: OpenRun, kind: JobKind): Promise<EngineRelease[]> {
    const operation = operationOf({ kind, speculative: run.row.speculative });
    return this.workers.liveEngines(run.tx, poolFor(run, kind), operation);
  }

  /** A further sentence, if a speculative run waits although its pool has workers. */
  async sandboxAdvice(run: OpenRun): Promise<string> {
    const pool = poolFor(run, 'plan');
    if (!run.row.speculative || (await this.workers.liveEngines(run.tx, pool, 'plan')).length === 0) return '';
    if ((await this.liveEngines(run, 'plan')).length > 0) return '';
    return (
      ' The plan is speculative, and the workers there have no sandbox. Such a worker takes it only with a token from' +
      ` "stackd worker-token create NAME --pool ${pool} --only speculative".`
    );
  }

  /** Moves waiting jobs to the pool that is now theirs. */
  async #followPools(run: OpenRun, queued: readonly StoredJob[]): Promise<void> {
    for (const kind of new Set(queued.map(({ spec }) => spec.kind))) {
      const queue = queueFor(run, kind);
      const ids = queued.filter((job) => job.spec.kind === kind && job.queue !== queue).map(({ id }) => id);
      if (ids.length === 0) continue;
      await run.tx.job.updateMany({ where: { id: { in: ids }, status: 'queued' }, data: { queue } });
      run.newJobs.push(...ids.map((id) => ({ id, queue })));
    }
  }

  async #create(run: OpenRun, requests: readonly JobRequest[]): Promise<void> {
    const { tx, row } = run;
    const storedAt = addressBefore(row.status === 'planning' && row.round === 1 ? run.moves : undefined);
    const components = requests.flatMap(({ spec }) =>
      spec.kind === 'evaluate' ? [] : (storedAt(spec.component) ?? []),
    );
    const versions = await this.records.versionIds(tx, row.deploymentId, components);

    const jobs = requests.map(({ key, spec, priority }) => {
      const component = spec.kind === 'evaluate' ? null : spec.component;
      const baseVersionId = versions.get(component && storedAt(component));
      return { id: newId('job'), key, spec, priority, component, queue: queueFor(run, spec.kind), baseVersionId };
    });
    await this.store.create(tx, row.id, row.round, jobs);
    run.newJobs.push(...jobs.map(({ id, queue }) => ({ id, queue })));
  }
}

export function poolFor({ row: { stack, deployment } }: OpenRun, kind: JobKind): string {
  if (kind !== 'apply') return deployment.pool ?? stack.pool;
  return deployment.applyPool ?? deployment.pool ?? stack.applyPool ?? stack.pool;
}

function queueFor(run: OpenRun, kind: JobKind): string {
  const operation = operationOf({ kind, speculative: run.row.speculative });
  return queueName({ pool: poolFor(run, kind), engine: engineOf(run), operation });
}

function engineOf({ row }: OpenRun): EngineRelease {
  return EngineRelease.parse({ name: row.engineName, version: row.engineVersion });
}
