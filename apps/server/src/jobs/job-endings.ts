import { Injectable } from '@nestjs/common';
import { mapDiagnostics } from '#compiler';
import type { Diagnostic, Heartbeat, JobResult } from '#contracts';
import { type JobSpec } from '#planner';
import { poolOfQueue } from '#queue';
import { withExcerpt } from '#stacks';
import { now } from '../database/clock.js';
import { Database, type Transaction } from '../database/database.js';
import { Holds } from '../holds/holds.js';
import { TokenGuard } from '../identity/token-guard.js';
import { Logger } from '../logger.js';
import { Metrics } from '../operations/metrics.js';
import { Scheduler } from '../runs/scheduler.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { lockDeployment } from '../state/deployment-lock.js';
import { InstanceRecords } from '../state/instance-records.js';
import { StateStore } from '../state/state-store.js';
import { ApplyRisks } from './apply-risks.js';
import { leaseLost, type HeldJob } from './job-leases.js';
import { JobProgress } from './job-progress.js';
import { JobStore, type StoredResult } from './job-store.js';

type ApplySpec = Extract<JobSpec, { kind: 'apply' }>;

type Ending = 'reported' | 'expired';

const MAX_ATTEMPTS = 3;

const SUCCESS: Record<string, JobResult['outcome']> = { evaluate: 'evaluated', plan: 'planned', apply: 'applied' };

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
    private readonly risks: ApplyRisks,
    private readonly holds: Holds,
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
      withExcerpt({ ...diagnostic, component: job.component ?? undefined }, texts, spec.compiled.secrets),
    );
    if (await this.#end(job, spec, { ...result, diagnostics }, 'reported')) return;
    await this.risks.reassess(job, { kind: 'result', diagnostics });
    throw leaseLost(job);
  }

  /** How the worker is to stop the job, if its run was cancelled. */
  async stopFor(job: HeldJob): Promise<Heartbeat['stop']> {
    if (job.stop === 'kill') return job.stop;
    return job.stop === 'interrupt' && !(await this.risks.isFinishing(job)) ? job.stop : null;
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
        ? 'The worker stopped answering during the apply, which is never repeated.'
        : `The job was started ${job.attempt} times, and each worker stopped answering.`;
    const diagnostics: Diagnostic[] = [
      { severity: 'error', summary: 'Worker lost', detail, component: job.component ?? undefined },
    ];
    const spec = await this.jobs.spec(this.db, job.id);
    return this.#end(job, spec, { outcome: 'failed', diagnostics, providers: [] }, 'expired');
  }

  async #end(job: HeldJob, spec: JobSpec, result: JobResult, how: Ending): Promise<boolean> {
    const stored =
      spec.kind === 'apply'
        ? await this.db.$transaction((tx) => this.#endApply(tx, job, spec, result, how))
        : await this.#store(this.db, job, result, how);
    if (!stored) return false;
    this.jobs.keepResult(job.id, stored);

    const [status, finishedAt] = [statusOf(job, stored), now()];
    const seconds = (finishedAt.getTime() - (job.startedAt ?? finishedAt).getTime()) / 1000;
    this.metrics.jobFinished({ pool: poolOfQueue(job.queue), kind: job.kind, status, seconds });
    this.logger.info({ runId: job.runId, jobId: job.id, kind: job.kind, status, seconds }, 'A job ended');
    this.scheduler.jobEnded(job.runId);
    return true;
  }

  /** Undefined if the job had ended already. */
  async #endApply(
    tx: Transaction,
    job: HeldJob,
    spec: ApplySpec,
    result: JobResult,
    how: Ending,
  ): Promise<StoredResult | undefined> {
    const { id: jobId, runId, deploymentId } = job;
    const { component } = spec;
    await lockDeployment(tx, deploymentId);
    const version = await this.states.newestOfJob(tx, job);
    const diagnostics = version?.scrubbed ? [...result.diagnostics, { ...SCRUBBED, component }] : result.diagnostics;
    if (result.outcome === 'applied') {
      const stored = await this.#store(tx, job, { ...result, diagnostics }, how);
      if (stored) await this.#record(tx, job, spec, result);
      return stored;
    }
    const risk = await this.risks.assess(tx, job, how === 'reported' ? result.diagnostics : undefined);
    const assessed = { ...result, atRisk: risk.atRisk, diagnostics: [...diagnostics, ...risk.diagnostics] };
    const stored = await this.#store(tx, job, assessed, how);
    if (stored) await this.holds.place(tx, { deploymentId, runId, component, jobId }, risk.hold);
    return stored;
  }

  async #store(tx: Transaction, job: HeldJob, result: StoredResult, how: Ending): Promise<StoredResult | undefined> {
    const data = {
      status: statusOf(job, result),
      finishedAt: now(),
      result: this.jobs.sealResult(job.id, result),
      leaseEndsAt: how === 'reported' ? null : undefined,
    };
    return (await tx.job.updateMany({ where: stillHeld(job, how), data })).count > 0 ? result : undefined;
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

function statusOf({ kind }: HeldJob, { outcome }: JobResult): 'succeeded' | 'failed' {
  return outcome === SUCCESS[kind] ? 'succeeded' : 'failed';
}

/** A heartbeat that arrives while a lease is being ended wins. */
function stillHeld({ id, attempt }: HeldJob, how: Ending): object {
  return { id, attempt, status: 'running', leaseEndsAt: how === 'expired' ? { lt: now() } : undefined };
}
