import { Injectable } from '@nestjs/common';
import type { Inspection, Task } from '#contracts';
import { RUN_KINDS } from '#runs';
import { Database } from '../../../platform/index.js';
import { PoliciesService } from '../../policies/index.js';
import type { HeldJob } from '../store/held-job.js';
import { isInspected, JobStore } from '../store/job-store.js';

const FACTS = {
  kind: true,
  author: true,
  destroy: true,
  stack: { select: { name: true, project: true } },
  deployment: { select: { name: true } },
  configuration: { select: { author: true, commit: true } },
} as const;

/** What a plan job is to do with its plan's JSON. All of it comes from rows that no configuration has a say in. */
@Injectable()
export class Inspections {
  constructor(
    private readonly db: Database,
    private readonly jobs: JobStore,
    private readonly policies: PoliciesService,
  ) {}

  async addTo(task: Task, job: HeldJob): Promise<Task> {
    if (task.kind !== 'plan' || !(job.hasPolicy || job.planJson)) return task;
    const spec = await this.jobs.spec(this.db, job.id);
    if (!isInspected(spec)) return task;
    const files = task.rootModule.files.concat(spec.compiled.variablesFile ?? []);
    return { ...task, rootModule: { ...task.rootModule, files }, inspection: await this.#of(job, spec.component) };
  }

  async #of({ runId: id, round, hasPolicy, planJson }: HeldJob, component: string): Promise<Inspection> {
    const run = await this.db.run.findUniqueOrThrow({ where: { id }, select: FACTS });
    const { stack, configuration } = run;
    const origin = {
      stack: stack.name,
      project: stack.project,
      deployment: run.deployment.name,
      component,
      author: run.author ?? configuration.author,
      uploader: configuration.author,
      commit: configuration.commit,
      run: { id, round, destroy: run.destroy, refresh_only: RUN_KINDS[run.kind].mode === 'refresh-only' },
    };
    return { origin, policies: hasPolicy ? await this.policies.contentsFor(stack.name) : [], upload: planJson };
  }
}
