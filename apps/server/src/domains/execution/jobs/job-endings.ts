import { Injectable } from '@nestjs/common';
import { mapDiagnostics } from '#compiler';
import { type Diagnostic, hasErrors, type Heartbeat, type JobResult, type NamedValue } from '#contracts';
import type { JobSpec } from '#planner';
import { poolOfQueue } from '#queue';
import { decideJob, hasReported, type JobState, publicStatus, withoutInterruption } from '#runs';
import { withExcerpt } from '#stacks';
import { Database, Logger, Metrics, now, Prisma, type Statements } from '../../../platform/index.js';
import { DeploymentStore, Holds, InstanceRecords, StateStore } from '../../deployments/index.js';
import { TokenGuard } from '../../identity/index.js';
import { ConfigurationStore } from '../../stacks/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { RunTransactions } from '../machine/run-transactions.js';
import { RunWaker } from '../machine/run-waker.js';
import { type HeldJob, leaseLost, stillHeld } from '../store/held-job.js';
import { JobOffers } from '../store/job-offers.js';
import { JobProgress } from '../store/job-progress.js';
import { JobStore, type StoredResult } from '../store/job-store.js';
import { ApplyRisks } from './apply-risks.js';

type ApplySpec = Extract<JobSpec, { kind: 'apply' }>;

interface Ending {
  readonly job: HeldJob;
  readonly status: JobState;
  readonly result: StoredResult;
  readonly interrupted?: boolean;
}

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
    private readonly offers: JobOffers,
    private readonly progress: JobProgress,
    private readonly risks: ApplyRisks,
    private readonly transactions: RunTransactions,
    private readonly waker: RunWaker,
    private readonly deployments: DeploymentStore,
    private readonly states: StateStore,
    private readonly records: InstanceRecords,
    private readonly holds: Holds,
    private readonly configurations: ConfigurationStore,
    private readonly guard: TokenGuard,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
  ) {}

  async report(job: HeldJob, { progress, ...reported }: JobResult): Promise<void> {
    // A worker repeats a result whose answer it did not get.
    if (hasReported(job.status)) return;
    if (progress) await this.progress.append(job, progress);
    const { compiled } = await this.jobs.spec(this.db, job.id);
    const { texts } = (await this.configurations.load(job.configurationId)).configuration;
    const result = this.guard.scrubJson<JobResult>(reported);
    const diagnostics = mapDiagnostics(result.diagnostics, compiled.sourceMap).map((diagnostic) =>
      withExcerpt({ ...diagnostic, component: job.component ?? undefined, jobId: job.id }, texts, compiled.secrets),
    );
    if (job.status === 'running') {
      const status = decideJob(job, { type: 'report', outcome: result.outcome });
      if (await this.#end({ job, status, result: { ...result, diagnostics } })) return;
    }
    await this.risks.reassess(job, { kind: 'result', diagnostics });
    throw leaseLost(job);
  }

  /** How the worker is to stop the job, if its run was cancelled. */
  async stopFor(job: HeldJob): Promise<Heartbeat['stop']> {
    if (job.stop === 'kill') return job.stop;
    return job.stop === 'interrupt' && !(await this.risks.isFinishing(job)) ? job.stop : null;
  }

  async expire(job: HeldJob): Promise<void> {
    if (job.status !== 'running') return;
    const { attempt, stop, planFetchedAt } = job;
    const status = decideJob(job, { type: 'expire', attempt, stop, fetchedPlan: planFetchedAt !== null });
    const retried = status === 'queued';
    if (!(await (retried ? this.#requeue(job) : this.#end({ job, status, result: lostResult(job) })))) return;
    if (retried) this.offers.send([job]);
    this.metrics.leaseExpired({ pool: poolOfQueue(job.queue), kind: job.kind });
    this.logger.warn({ runId: job.runId, jobId: job.id, workerId: job.workerId, retried }, 'A lease ran out');
  }

  #requeue(job: HeldJob): Promise<boolean> {
    return this.db.$transaction(async (tx) => {
      // A run that has stopped since has cancelled its queued jobs, and would miss this one.
      await this.deployments.lockRow(tx, job.deploymentId);
      const count = await tx.$executeRaw`
        UPDATE "Job" SET status = 'queued', "credentialHash" = NULL, "leaseEndsAt" = NULL
        WHERE ${stillOverdue(job)} AND "planFetchedAt" IS NULL AND (SELECT stop FROM "Run" WHERE id = ${job.runId}) IS NULL`;
      if (count > 0) await tx.jobArtifact.deleteMany({ where: { jobId: job.id } });
      return count > 0;
    });
  }

  /** False if the job had ended already. */
  async #end(ending: Ending): Promise<boolean> {
    const { job } = ending;
    const spec = await this.jobs.spec(this.db, job.id);
    const stored = await (spec.kind === 'apply' ? this.#endApply(ending, spec) : this.#store(this.db.direct, ending));
    if (!stored) return false;
    this.jobs.keepResult(job.id, stored);

    const [status, finishedAt] = [publicStatus(ending.status), now()];
    const seconds = (finishedAt.getTime() - (job.startedAt ?? finishedAt).getTime()) / 1000;
    this.metrics.jobFinished({ pool: poolOfQueue(job.queue), kind: job.kind, status, seconds });
    this.logger.info({ runId: job.runId, jobId: job.id, kind: job.kind, status, seconds }, 'A job ended');
    this.waker.jobEnded(job.runId);
    if (job.concurrency !== null) await this.offers.sendForFreedPlace(job);
    return true;
  }

  #endApply(ending: Ending, spec: ApplySpec): Promise<StoredResult | undefined> {
    const { job, result } = ending;
    if (result.outcome !== 'applied')
      return this.transactions.withRun(job.runId, (run) => this.#endFailedApply(run, ending, spec));
    return this.db.direct.transaction(async (tx) => {
      await this.deployments.lockRow(tx, job.deploymentId);
      const stored = await this.#store(tx, {
        ...ending,
        result: { ...result, diagnostics: await this.#diagnosticsOf(tx, ending) },
      });
      if (stored) await this.#record(tx, job, spec, result.outputs);
      return stored;
    });
  }

  async #endFailedApply(run: OpenRun, ending: Ending, { component }: ApplySpec): Promise<StoredResult | undefined> {
    const { tx } = run;
    const { job, status, result } = ending;
    const { atRisk, fates, hold, ...risk } = await this.risks.assess(
      tx,
      job,
      hasReported(status) ? result.diagnostics : undefined,
    );
    const reported = await this.#diagnosticsOf(tx, ending);
    // That a cancel has stopped it is no error. Its log keeps the engine's words.
    const others = job.stop === 'interrupt' || job.stop === 'kill' ? withoutInterruption(reported) : undefined;
    const stored = await this.#store(tx, {
      ...ending,
      interrupted: others !== undefined && !hasErrors(others),
      result: { ...result, atRisk, fates, diagnostics: [...(others ?? reported), ...risk.diagnostics] },
    });
    const origin = { deploymentId: job.deploymentId, runId: job.runId, component, jobId: job.id };
    const isHeld = stored && (await this.holds.place(tx, origin, hold));
    // At once, since a worker could claim another apply before the run's next pass.
    if (isHeld && run.status === 'applying') await run.send({ type: 'hold' });
    return stored;
  }

  async #diagnosticsOf(tx: Statements, { job, result: { diagnostics } }: Ending): Promise<Diagnostic[]> {
    const version = await this.states.newestOfJob(tx, job);
    return version?.scrubbed ? [...diagnostics, { ...SCRUBBED, component: job.component ?? undefined }] : diagnostics;
  }

  async #store(tx: Statements, { job, status, result, interrupted }: Ending): Promise<StoredResult | undefined> {
    const count = await tx.$executeRaw`
      UPDATE "Job" SET status = ${status}::"JobStatus", interrupted = ${interrupted ?? false}, "finishedAt" = ${now()},
        result = ${this.jobs.sealResult(job.id, result)}
      WHERE ${status === 'lost' ? stillOverdue(job) : stillHeld(job)}`;
    return count > 0 ? result : undefined;
  }

  async #record(tx: Statements, { deploymentId }: HeldJob, spec: ApplySpec, outputs: NamedValue[]): Promise<void> {
    if (spec.mode !== 'normal') return this.records.drop(tx, deploymentId, [spec.component]);
    // Its outputs are not final, and the deferred resources still rest on the old dependencies.
    if (spec.partial) return;
    const instance = await this.records.findOrCreate(tx, deploymentId, spec.component);
    await this.records.update(tx, instance, { outputs, dependencies: spec.dependencies });
  }
}

function lostResult({ id, attempt, component, planFetchedAt }: HeldJob): JobResult {
  const detail = planFetchedAt
    ? 'The worker stopped answering during the apply, which is never repeated.'
    : `The job was started ${attempt} times, and each worker stopped answering.`;
  const lost: Diagnostic = {
    severity: 'error',
    summary: 'Worker lost',
    detail,
    component: component ?? undefined,
    jobId: id,
  };
  return { outcome: 'failed', diagnostics: [lost], providers: [] };
}

/** A heartbeat that arrives while an overdue lease is being ended wins. */
function stillOverdue(job: HeldJob): Prisma.Sql {
  return Prisma.sql`${stillHeld(job)} AND "leaseEndsAt" < ${now()}`;
}
