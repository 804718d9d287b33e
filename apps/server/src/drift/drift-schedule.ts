import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Database } from '../database/database.js';
import { Prisma } from '../database/generated/client.js';
import { Logger } from '../logger.js';
import { createRuns } from '../runs/create-runs.js';
import { Scheduler } from '../runs/scheduler.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { DRIFT_CHECK } from './drift-checks.js';

const LOOK_EVERY_MS = 2000;

/** Of a deployment `d` and its stack `s`, by the database's clock. A check waits for a change, or for the one before. */
const IS_DUE = Prisma.sql`
  s.id = d."stackId" AND s."driftInterval" IS NOT NULL AND d."configurationId" IS NOT NULL AND d."activeRunId" IS NULL
  AND (d."driftPeriodAt" IS NULL OR d."driftPeriodAt" + s."driftInterval" * interval '1 second' <= now())
  AND NOT EXISTS (
    SELECT 1 FROM "Run" r WHERE r."deploymentId" = d.id AND r.status IN ('queued', 'planning') AND r.mode = 'drift')`;

/** Periods follow on from the first check, so a late check does not shift the next, and missed ones are not made up. */
const CURRENT_PERIOD = Prisma.sql`
  coalesce(
    d."driftPeriodAt" + floor(extract(epoch FROM now() - d."driftPeriodAt") / s."driftInterval") * s."driftInterval" * interval '1 second',
    now())`;

interface Due {
  id: string;
  name: string;
  configurationId: string;
}

/** Every server looks for checks that are due. Whichever claims the period starts its run, in the same transaction. */
@Injectable()
export class DriftSchedule implements OnApplicationBootstrap, BeforeApplicationShutdown {
  readonly #stopping = new AbortController();
  #loop?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly configurations: ConfigurationStore,
    private readonly scheduler: Scheduler,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.#loop = this.#repeat();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
  }

  async startDueChecks(): Promise<void> {
    const due = await this.db.$queryRaw<Due[]>`
      SELECT d.id, d.name, d."configurationId" FROM "Deployment" d, "Stack" s WHERE ${IS_DUE}`;
    for (const deployment of due) {
      if (this.#stopping.signal.aborted) return;
      await this.#start(deployment).catch((err: unknown) =>
        this.logger.warn({ err, deploymentId: deployment.id }, 'Could not start a drift check'),
      );
    }
  }

  async #repeat(): Promise<void> {
    const { signal } = this.#stopping;
    while (await sleep(LOOK_EVERY_MS, true, { signal }).catch(() => false)) {
      await this.startDueChecks().catch((err: unknown) =>
        this.logger.warn({ err }, 'Could not look for due drift checks'),
      );
    }
  }

  async #start({ id, name, configurationId }: Due): Promise<void> {
    const source = await this.configurations.load(configurationId);
    const runIds = await this.db.$transaction(async (tx) => {
      // A rival's update waits for this row, then tests it again and finds the period taken.
      const claimed = await tx.$executeRaw`
        UPDATE "Deployment" d SET "driftPeriodAt" = ${CURRENT_PERIOD} FROM "Stack" s
        WHERE d.id = ${id} AND d."configurationId" = ${configurationId} AND ${IS_DUE}`;
      return claimed > 0 ? createRuns(tx, [{ name, source }], DRIFT_CHECK) : [];
    });
    for (const runId of runIds) this.scheduler.wake(runId);
  }
}
