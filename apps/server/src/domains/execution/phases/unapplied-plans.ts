import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { JobResult } from '#contracts';
import { hasUnknown } from '#hcl';
import { jobKey, type Schedule, type StoredInstance } from '#planner';
import { withSerial } from '#tfstate';
import type { ComponentInstanceRow, Transaction } from '../../../platform/index.js';
import { InstanceRecords, StateStore, type VersionHead } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { JobArtifacts } from '../store/job-artifacts.js';
import type { Jobs } from '../store/job-store.js';

type Planned = Extract<JobResult, { outcome: 'planned' }>;

/** Stores what a plan read, as an apply would, for the components that get no apply job. */
@Injectable()
export class UnappliedPlans {
  constructor(
    private readonly artifacts: JobArtifacts,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
  ) {}

  async storeUnchanged({ tx, row }: OpenRun, { steps }: Schedule, jobs: Jobs): Promise<void> {
    const stored = await this.records.present(tx, row.deploymentId);
    const refreshed = await this.artifacts.jobsWithState(tx, row.id);
    for (const { component, action, dependencies } of steps) {
      const job = jobs.get(jobKey('plan', component));
      if (action !== 'keep' || job?.result?.outcome !== 'planned') continue;
      const known = stored.get(component);
      const instance = known?.row ?? (await this.records.findOrCreate(tx, row.deploymentId, component));
      if (refreshed.has(job.id)) await this.#storeState(tx, instance, job.id);
      const record = recordOf(job.result, dependencies);
      const before = known && { inputs: known.inputs, dependencies: known.dependencies, outputs: known.outputs };
      if (!isDeepStrictEqual(before, record)) await this.records.update(tx, instance, record);
    }
  }

  /** The plan of a push has upgraded the pushed state. */
  async storePushed(
    { tx, row }: OpenRun,
    { steps: [step] }: Schedule,
    jobs: Jobs,
    push: { component: string; serial: number },
  ): Promise<VersionHead> {
    const job = jobs.get(jobKey('plan', push.component));
    if (job?.result?.outcome !== 'planned') throw new Error(`No job upgraded the state of ${push.component}`);
    const instance = await this.records.findOrCreate(tx, row.deploymentId, push.component);
    const version = await this.#storeState(tx, instance, job.id, push.serial);
    await this.records.update(tx, instance, recordOf(job.result, step?.dependencies));
    return version;
  }

  async #storeState(
    tx: Transaction,
    instance: ComponentInstanceRow,
    jobId: string,
    serial?: number,
  ): Promise<VersionHead> {
    const refreshed = await this.artifacts.readState(tx, jobId);
    if (!refreshed) throw new Error(`Job ${jobId} left no state`);
    const { text, scrubbed } = refreshed;
    const state = this.states.check(serial === undefined ? text : withSerial(text, serial));
    return this.states.advance(tx, instance, { ...state, scrubbed }, { jobId });
  }
}

function recordOf({ inputs, outputs }: Planned, dependencies?: readonly string[]): Partial<StoredInstance> {
  return { inputs, dependencies, outputs: outputs.some(({ value }) => hasUnknown(value)) ? undefined : outputs };
}
