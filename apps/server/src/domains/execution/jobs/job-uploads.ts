import { Injectable } from '@nestjs/common';
import { type PlanJsonUpload, ProblemError, type Recovery, StateUpload } from '#contracts';
import type { JobSpec } from '#planner';
import { Database, Logger, type Statements } from '../../../platform/index.js';
import { type CheckedState, DeploymentStore, InstanceRecords, StateStore } from '../../deployments/index.js';
import { RecoveryKey, TokenGuard } from '../../identity/index.js';
import { findJob, type HeldJob, stillHeld } from '../store/held-job.js';
import { JobArtifacts } from '../store/job-artifacts.js';
import { JobStore } from '../store/job-store.js';
import { ApplyRisks } from './apply-risks.js';
import { JobLeases } from './job-leases.js';

type ApplySpec = Extract<JobSpec, { kind: 'apply' }>;

/** The plans and states that workers send. */
@Injectable()
export class JobUploads {
  constructor(
    private readonly db: Database,
    private readonly leases: JobLeases,
    private readonly jobs: JobStore,
    private readonly artifacts: JobArtifacts,
    private readonly states: StateStore,
    private readonly records: InstanceRecords,
    private readonly risks: ApplyRisks,
    private readonly guard: TokenGuard,
    private readonly recoveryKey: RecoveryKey,
    private readonly logger: Logger,
    private readonly deployments: DeploymentStore,
  ) {}

  async storePlan(job: HeldJob, bundle: Buffer): Promise<void> {
    if (job.kind !== 'plan') throw new ProblemError('forbidden', 'Only a plan job stores a plan.');
    if (this.guard.holdsToken(bundle)) {
      throw new ProblemError(
        'plan_holds_token',
        'The plan holds an identity token, so it was not stored. A provider or a program has copied the token into an attribute or a file.',
      );
    }
    await this.artifacts.writePlan(this.db.direct, job, bundle);
  }

  async storePlanJson(job: HeldJob, { json }: PlanJsonUpload): Promise<void> {
    if (job.kind !== 'plan' || !job.planJson)
      throw new ProblemError('forbidden', 'Nobody asked for this plan as JSON.');
    const { text } = this.guard.scrub(json);
    await this.artifacts.writePlanJson(this.db.direct, job, text);
  }

  async storeState(job: HeldJob, upload: StateUpload): Promise<void> {
    const spec = await this.jobs.spec(this.db, job.id);
    const state = this.states.check(upload.state);
    if (spec.kind === 'evaluate') throw new ProblemError('forbidden', 'An evaluate job has no state.');
    // What a plan refreshed becomes the state only if its run is applied.
    if (spec.kind === 'plan') return this.artifacts.writeState(this.db.direct, job, state);
    const inputs = upload.inputs && this.guard.scrubJson(upload.inputs);
    const taken = await this.db.direct.transaction((tx) => this.#storeApplied(tx, job, spec, state, inputs));
    if (!taken) this.logger.warn({ runId: job.runId, jobId: job.id }, 'Kept a late state as a recoverable version');
    else if (job.status !== 'running') await this.risks.reassess(job, { kind: 'state' });
  }

  async recover({ jobId, credential, upload }: Recovery): Promise<void> {
    // Anything else would be taken for a wrong worker token, and be sent again for ever.
    if (!(await findJob(this.db, jobId))) throw new ProblemError('not_found', `This database has no job ${jobId}.`);
    const job = await this.leases.held(jobId, await this.recoveryKey.unseal(credential));
    if (upload) await this.storeState(job, StateUpload.parse(JSON.parse(await this.recoveryKey.unseal(upload))));
    await this.risks.reassess(job, { kind: 'engine ended' });
  }

  /** False if the state was set aside, because it would overwrite one that this job did not start from. */
  async #storeApplied(
    tx: Statements,
    job: HeldJob,
    spec: ApplySpec,
    state: CheckedState,
    inputs: StateUpload['inputs'],
  ): Promise<boolean> {
    await this.deployments.lockRow(tx, job.deploymentId);
    const instance =
      (await this.records.findByJob(tx, job)) ??
      (await this.records.findOrCreate(tx, job.deploymentId, spec.component));
    if (await this.states.isAlreadyStored(tx, instance, state, job.id)) return true;

    const head = await this.states.head(tx, instance);
    const own = head?.jobId === job.id;
    const sameLine = !head || head.lineage === state.file.lineage;
    const follows =
      sameLine && (own || ((head?.id ?? null) === job.baseVersionId && state.file.serial >= (head?.serial ?? 0)));
    if (!follows || (await hasRival(tx, job))) {
      await this.states.setAside(tx, instance, state, job.id);
      return false;
    }
    // Once the job has ended, others may have started from its version, which must then stay as it is.
    const replaces = own && (await lockIfRunning(tx, job)) ? head.id : undefined;
    await this.states.advance(tx, instance, state, { jobId: job.id, replaces });
    if (spec.mode === 'normal') {
      // Until the apply has succeeded, resources may rest on the old dependencies or on the new.
      await this.records.update(tx, instance, {
        inputs,
        dependencies: [...new Set([...instance.dependencies, ...spec.dependencies])],
      });
    }
    return true;
  }
}

/** Another run that is applying was planned without this job's state, and would overwrite it in turn. */
async function hasRival(tx: Statements, { deploymentId, runId }: HeldJob): Promise<boolean> {
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM "Run" WHERE "deploymentId" = ${deploymentId} AND status = 'applying' AND id <> ${runId}`;
  return rows.length > 0;
}

async function lockIfRunning(tx: Statements, job: HeldJob): Promise<boolean> {
  return (await tx.$queryRaw<unknown[]>`SELECT 1 FROM "Job" WHERE ${stillHeld(job)} FOR SHARE`).length > 0;
}
