import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { hasUnknown } from '#hcl';
import { jobKey, type Schedule } from '#planner';
import { JobArtifacts } from '../../jobs/job-artifacts.js';
import { InstanceRecords } from '../../state/instance-records.js';
import { StateStore } from '../../state/state-store.js';
import type { OpenRun } from '../open-run.js';
import type { Jobs } from '../run-jobs.js';

/** A component without changes gets no apply job, but what its plan read is stored as an apply would store it. */
@Injectable()
export class UnchangedComponents {
  constructor(
    private readonly artifacts: JobArtifacts,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
  ) {}

  async keep({ tx, row }: OpenRun, { steps }: Schedule, jobs: Jobs): Promise<void> {
    const stored = await this.records.present(tx, row.deploymentId);
    const refreshed = await this.artifacts.jobsWith(tx, row.id, 'state');
    for (const { component, action, dependencies } of steps) {
      const job = jobs.get(jobKey('plan', component));
      if (action !== 'keep' || job?.result?.outcome !== 'planned') continue;
      const { inputs, outputs } = job.result;
      const known = stored.get(component);
      const instance = known?.row ?? (await this.records.findOrCreate(tx, row.deploymentId, component));

      const artifact = refreshed.has(job.id) && (await this.artifacts.read(tx, job.id, 'state'));
      if (artifact) {
        const { text, scrubbed } = JSON.parse(artifact.toString()) as { text: string; scrubbed: boolean };
        await this.states.advance(tx, instance, { ...this.states.check(text), scrubbed }, { jobId: job.id });
      }
      const record = {
        inputs,
        dependencies,
        outputs: outputs.some(({ value }) => hasUnknown(value)) ? undefined : outputs,
      };
      const before = known && { inputs: known.inputs, dependencies: known.dependencies, outputs: known.outputs };
      if (!isDeepStrictEqual(before, record)) await this.records.update(tx, instance, record);
    }
  }
}
