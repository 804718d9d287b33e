import { Injectable } from '@nestjs/common';
import { mapDiagnostics } from '#compiler';
import type { Diagnostic, JobResult } from '#contracts';
import { jobKey, type JobSpec } from '#planner';
import { poolOfQueue } from '#queue';
import { withExcerpt } from '#stacks';
import { now } from '../database/clock.js';
import { Database, type Transaction } from '../database/database.js';
import { TokenGuard } from '../identity/token-guard.js';
import { Logger } from '../logger.js';
import { Metrics } from '../operations/metrics.js';
import { Scheduler } from '../runs/scheduler.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { lockDeployment } from '../state/deployment-lock.js';
import { InstanceRecords } from '../state/instance-records.js';
import { readStateFile, type StateFile } from '../state/state-file.js';
import { StateStore } from '../state/state-store.js';
import { assessRisk } from './at-risk.js';
import { leaseLost, type HeldJob } from './job-leases.js';
import { JobProgress } from './job-progress.js';
import { JobStore, type StoredResult } from './job-store.js';

type ApplySpec = Extract<JobSpec, { kind: 'apply' }>;

const MAX_ATTEMPTS = 3;

const SUCCESS = { evaluate: 'evaluated', plan: 'planned', apply: 'applied' } as const;

const SCRUBBED: Diagnostic = {
  severity: 'warning',
  summary: 'An identity token was removed from the state',
  detail: 'A provider or a program copied the token into an attribute. The stored state has a placeholder there.',
};

/** The two ways in which a running job ends: with its worker's result, or in silence. */
@Injectable()
export class JobEndings {
  constructor(
    private readonly db: Database,
    private readonly jobs: JobStore,
    private readonly progress: JobProgress,
    private readonly states: StateStore,
    private readonly records: InstanceRecords,
    private readonly configurations: ConfigurationStore,
    private readonly guard: TokenGuard,
    private readonly scheduler: Scheduler,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
  ) {}

  async report(job: HeldJob, { progress, ...reported }: JobResult): Promise<void> {
    // A worker repeats a result whose answer it did not get.
    if (job.status !== 'running' && job.leaseEndsAt === null) return;
    if (progress) await this.progress.append(job, progress);
    const spec = await this.jobs.spec(this.db, job.id);
    const { texts } = (await this.configurations.load(job.configurationId)).configuration;
    const result = JSON.parse(this.guard.scrub(JSON.stringify(reported)).text) as JobResult;
    const diagnostics = mapDiagnostics(result.diagnostics, spec.compiled.sourceMap).map((diagnostic) =>
      withExcerpt({ ...diagnostic, component: job.component ?? undefined }, texts),
    );
    if (!(await this.#end(job, spec, { ...result, diagnostics }, 'reported'))) throw leaseLost(job);
  }

  /** A plan is tried again. An apply never is: it may have done half its work. */
  async expire(job: HeldJob): Promise<void> {
    const retried = job.kind !== 'apply' && job.attempt < MAX_ATTEMPTS && !job.stop;
    if (!(await (retried ? this.#requeue(job) : this.#giveUp(job)))) return;
    this.metrics.leaseExpired({ pool: poolOfQueue(job.queue), kind: job.kind });
    this.logger.warn({ runId: job.runId, jobId: job.id, workerId: job.workerId, retried }, 'A lease ran out');
  }

  #requeue(job: HeldJob): Promise<boolean> {
    return this.db.$transaction(async (tx) => {
      const data = { status: 'queued', credentialHash: null, leaseEndsAt: null };
      const { count } = await tx.job.updateMany({ where: stillHeld(job, 'expired'), data });
      if (count > 0) await tx.jobArtifact.deleteMany({ where: { jobId: job.id } });
      return count > 0;
    });
  }

  async #giveUp(job: HeldJob): Promise<boolean> {
    const detail =
      job.kind === 'apply'
        ? 'The worker stopped answering during the apply, which is never repeated. Start a new run: nothing needs unlocking.'
        : `The job was started ${job.attempt} times, and each worker stopped answering.`;
    const diagnostics: Diagnostic[] = [
      { severity: 'error', summary: 'Worker lost', detail, component: job.component ?? undefined },
    ];
    const spec = await this.jobs.spec(this.db, job.id);
    return this.#end(job, spec, { outcome: 'failed', diagnostics, providers: [] }, 'expired');
  }

  async #end(job: HeldJob, spec: JobSpec, result: JobResult, how: 'reported' | 'expired'): Promise<boolean> {
    const status = result.outcome === SUCCESS[spec.kind] ? 'succeeded' : 'failed';
    const finishedAt = now();
    const store = async (tx: Transaction, final: StoredResult): Promise<StoredResult | undefined> => {
      const data = {
        status,
        finishedAt,
        result: this.jobs.sealResult(job.id, final),
        leaseEndsAt: how === 'reported' ? null : undefined,
      };
      return (await tx.job.updateMany({ where: stillHeld(job, how), data })).count > 0 ? final : undefined;
    };
    const stored =
      spec.kind !== 'apply'
        ? await store(this.db, result)
        : await this.db.$transaction(async (tx) => {
            await lockDeployment(tx, job.deploymentId);
            const final = await store(tx, await this.#assess(tx, job, spec, result, how));
            if (final && result.outcome === 'applied') await this.#record(tx, job, spec, result);
            return final;
          });
    if (!stored) return false;
    this.jobs.keepResult(job.id, stored);

    const seconds = (finishedAt.getTime() - (job.startedAt ?? finishedAt).getTime()) / 1000;
    this.metrics.jobFinished({ pool: poolOfQueue(job.queue), kind: job.kind, status, seconds });
    this.logger.info({ runId: job.runId, jobId: job.id, kind: job.kind, status, seconds }, 'A job ended');
    this.scheduler.jobEnded(job.runId);
    return true;
  }

  async #assess(
    tx: Transaction,
    job: HeldJob,
    { component }: ApplySpec,
    result: JobResult,
    how: 'reported' | 'expired',
  ): Promise<StoredResult> {
    const where = {
      jobId: job.id,
      instance: { deploymentId: job.deploymentId, address: component },
      recoverable: false,
    };
    const version = await tx.stateVersion.findFirst({ where, select: { id: true, scrubbed: true } });
    const diagnostics = version?.scrubbed ? [...result.diagnostics, { ...SCRUBBED, component }] : result.diagnostics;
    if (result.outcome === 'applied') return { ...result, diagnostics };

    const read = async (id: string | null): Promise<StateFile | undefined> =>
      id ? readStateFile(await this.states.read(tx, id)) : undefined;
    const { result: plan } = await this.jobs.byKey(tx, job, jobKey('plan', component));
    const risk = assessRisk({
      component,
      planned: plan?.outcome === 'planned' ? plan.view.resources : [],
      journal: await this.progress.journal(tx, job.id),
      journalIsWhole: how === 'reported',
      before: await read(job.baseVersionId),
      after: await read(version?.id ?? job.baseVersionId),
    });
    return { ...result, atRisk: risk.atRisk, diagnostics: [...diagnostics, ...risk.diagnostics] };
  }

  async #record(
    tx: Transaction,
    { deploymentId }: HeldJob,
    spec: ApplySpec,
    { outputs }: Extract<JobResult, { outcome: 'applied' }>,
  ): Promise<void> {
    if (spec.mode !== 'normal') return this.records.drop(tx, deploymentId, [spec.component]);
    const instance = await this.records.findOrCreate(tx, deploymentId, spec.component);
    await this.records.update(tx, instance, { outputs, dependencies: spec.dependencies });
  }
}

/** A heartbeat that arrives while a lease is being ended wins. */
function stillHeld({ id, attempt }: HeldJob, how: 'reported' | 'expired'): object {
  return { id, attempt, status: 'running', leaseEndsAt: how === 'expired' ? { lt: now() } : undefined };
}
