import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../../../platform/index.js';
import { UNFINISHED } from '../store/run-store.js';

const RUNS_AT_ONCE = 50;

/** What retention does to runs. The runs themselves stay, and so does all of one that caused a hold that lasts. */
@Injectable()
export class RunRetention {
  constructor(private readonly db: Database) {}

  /** Deletes the logs, jobs and plans of some runs that ended before the cutoff, and gives the number of runs. */
  async trimSome(cutoff: Date): Promise<number> {
    const where = {
      finishedAt: { lt: cutoff },
      holds: { none: {} },
      OR: [{ jobs: { some: {} } }, { rounds: { some: {} } }],
    };
    const ids = (await this.db.run.findMany({ where, select: { id: true }, take: RUNS_AT_ONCE })).map(({ id }) => id);
    if (ids.length === 0) return 0;
    const ofRuns = { runId: { in: ids } };
    await this.db.$transaction([
      this.db.jobProgress.deleteMany({ where: { job: ofRuns } }),
      this.db.jobArtifact.deleteMany({ where: { job: ofRuns } }),
      this.db.job.deleteMany({ where: ofRuns }),
      this.db.round.deleteMany({ where: ofRuns }),
      // The last event is the final status, which ends a follower's stream.
      this.db
        .$executeRaw`DELETE FROM "RunEvent" e USING "Run" r WHERE r.id = e."runId" AND r.id = ANY(${ids}) AND e.sequence < r."eventCount"`,
    ]);
    return ids.length;
  }

  /** The ids of the configurations of the runs that are kept whole. */
  async configurationsInUse(tx: Transaction, stackId: string, cutoff: Date): Promise<string[]> {
    const where = { stackId, OR: [UNFINISHED, { finishedAt: { gte: cutoff } }, { holds: { some: {} } }] };
    const groups = await tx.run.groupBy({ by: ['configurationId', 'rollbackFrom'], where });
    return groups.flatMap(({ configurationId, rollbackFrom }) => [configurationId, rollbackFrom ?? configurationId]);
  }

  /** For deployments that are being deleted. */
  async deleteAll(tx: Transaction, deploymentIds: string[]): Promise<void> {
    const run = { deploymentId: { in: deploymentIds } };
    await tx.jobProgress.deleteMany({ where: { job: { run } } });
    await tx.jobArtifact.deleteMany({ where: { job: { run } } });
    await tx.job.deleteMany({ where: { run } });
    await tx.round.deleteMany({ where: { run } });
    await tx.runEvent.deleteMany({ where: { run } });
    await tx.run.deleteMany({ where: run });
  }
}
