import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type Assignment, EngineRelease, ProblemError, type Task } from '#contracts';
import { jobKey } from '#planner';
import { Database, Settings } from '../../../platform/index.js';
import { StateStore } from '../../deployments/index.js';
import { RecoveryKey } from '../../identity/index.js';
import { ArchiveStore, ConfigurationStore, type StoredArchive } from '../../stacks/index.js';
import { type HeldJob, timeLimitOf } from '../store/held-job.js';
import { JobArtifacts } from '../store/job-artifacts.js';
import { JobStore } from '../store/job-store.js';
import { MovedStates } from '../store/moved-states.js';
import { RunStore } from '../store/run-store.js';
import { Inspections } from './inspections.js';

/** What a job's holder may read: its own task, sources, state and plan, and nothing else. */
@Injectable()
export class JobInputs {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly jobs: JobStore,
    private readonly artifacts: JobArtifacts,
    private readonly configurations: ConfigurationStore,
    private readonly archives: ArchiveStore,
    private readonly states: StateStore,
    private readonly recoveryKey: RecoveryKey,
    private readonly runs: RunStore,
    private readonly movedStates: MovedStates,
    private readonly inspections: Inspections,
  ) {}

  async assignment(job: HeldJob): Promise<Assignment> {
    return {
      jobId: job.id,
      runId: job.runId,
      engine: EngineRelease.parse({ name: job.engineName, version: job.engineVersion }),
      timeLimitSeconds: timeLimitOf(job, this.settings),
      leaseSeconds: this.settings.leaseSeconds,
      sealingKey: this.recoveryKey.publicJwk,
      task: await this.inspections.addTo(await this.#task(job), job),
      debug: job.debug,
      state: await this.#state(job),
    };
  }

  async archive(job: HeldJob, archiveId: string): Promise<StoredArchive> {
    const { sources, rootModule } = await this.#task(job);
    if (![sources, ...rootModule.packages].some((each) => each.archiveId === archiveId)) {
      throw new ProblemError('not_found', `Job ${job.id} has no archive ${archiveId}.`);
    }
    return this.archives.open(archiveId);
  }

  async #state({ id, runId, baseVersionId }: HeldJob): Promise<string | undefined> {
    const spec = await this.jobs.spec(this.db, id);
    if (spec.kind === 'plan' && spec.mode === 'adopt') return (await this.runs.pushOf(this.db, runId)).state;
    if (spec.kind === 'plan' && spec.moving === 'rewritten')
      return this.movedStates.read(this.db, runId, spec.component);
    return baseVersionId ? this.states.read(this.db.direct, baseVersionId) : undefined;
  }

  async savedPlan(job: HeldJob): Promise<Buffer> {
    const plan =
      job.kind === 'apply' && (await this.jobs.byKey(this.db.direct, job, jobKey('plan', job.component ?? '')));
    const bundle = plan && (await this.artifacts.readPlan(this.db.direct, plan.id));
    if (!bundle) throw new ProblemError('not_found', `Job ${job.id} has no saved plan.`);
    return bundle;
  }

  async #task(job: HeldJob): Promise<Task> {
    const spec = await this.jobs.spec(this.db, job.id);
    const { archiveId, stackDirectory, configuration } = await this.configurations.load(job.configurationId);
    const common = {
      rootModule: spec.compiled.rootModule,
      sources: { archiveId, stackDirectory },
      lockFile: configuration.lockFile,
      secrets: spec.compiled.secrets ?? [],
      holdsSecrets: spec.compiled.holdsSecrets ?? true,
    };
    if (spec.kind === 'evaluate') return { ...common, kind: spec.kind, directoryName: `${job.id}-${job.attempt}` };

    const { component, firstAddress = component, mode, recordedInputs } = spec;
    // The same in every run and after a move, or a module that stores its absolute path would never be unchanged.
    const directoryName = createHash('sha256').update(`${job.deploymentId} ${firstAddress}`).digest('hex').slice(0, 24);
    const task = { ...common, directoryName, mode, recordedInputs, outputs: [...spec.outputs] };
    if (spec.kind === 'plan') return { ...task, kind: spec.kind, save: spec.save, replace: spec.replace };
    const plan = await this.jobs.byKey(this.db.direct, job, jobKey('plan', component));
    return { ...task, kind: spec.kind, lateValues: spec.lateValues, providers: plan.result?.providers ?? [] };
  }
}
