import { Injectable } from '@nestjs/common';
import { type PlanJsonQuery, ProblemError } from '#contracts';
import { jobKey } from '#planner';
import { audit, type Caller, Database } from '../../../platform/index.js';
import { JobArtifacts } from '../store/job-artifacts.js';
import { JobProgress } from '../store/job-progress.js';
import { RunViews } from './run-views.js';

/** What a run keeps on request, for those who may read secrets. Each read is audited. */
@Injectable()
export class RunSecrets {
  constructor(
    private readonly db: Database,
    private readonly views: RunViews,
    private readonly artifacts: JobArtifacts,
    private readonly progress: JobProgress,
  ) {}

  async planJson({ actor }: Caller, runId: string, { component, ...query }: PlanJsonQuery): Promise<string> {
    const [run] = await this.views.summaries([runId]);
    if (!run?.planJson) throw new ProblemError('not_found', `There is no run ${runId} that was started with planJson.`);
    const { round = run.rounds } = query;
    const where = { runId, round, key: jobKey('plan', component), status: 'succeeded' } as const;
    const job = await this.db.job.findFirst({ where, select: { id: true } });
    const json = job && (await this.artifacts.readPlanJson(this.db, job.id));
    if (!json) throw new ProblemError('not_found', `Round ${round} of run ${runId} has no plan of ${component}.`);
    const details = { run: runId, deployment: run.deployment, component, round };
    await audit(this.db, { actor, action: 'plan-json.read', stack: run.stack, details });
    return json;
  }

  async debugLog({ actor }: Caller, jobId: string): Promise<string> {
    const job = await this.db.job.findUnique({ where: { id: jobId }, select: { runId: true } });
    const run = job && (await this.views.summary(job.runId));
    if (!run?.debug)
      throw new ProblemError('not_found', `There is no job ${jobId} of a run that was started with debug.`);
    const details = { run: run.id, deployment: run.deployment, job: jobId };
    await audit(this.db, { actor, action: 'debug-log.read', stack: run.stack, details });
    return this.progress.debugLog(jobId);
  }
}
