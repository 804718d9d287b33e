import type { JobKind } from '#contracts';
import type { Statements } from '../../../platform/index.js';

export interface NextJob {
  readonly id: string;
  readonly kind: JobKind;
  readonly deploymentId: string;
  /** Its deployment's limit. */
  readonly concurrency: number | null;
}

/** For each queue. Whoever had none of these turns has waited longest. */
const TURNS_REMEMBERED = 32;

/**
 * The job whose turn it is in these queues. Drift checks come last. Otherwise it is of the stack with the fewest jobs
 * running there, and within that of the run with the fewest. Equals take turns, and a small backlog goes before a large.
 * A deployment that is at its limit is passed over.
 */
export async function nextJob(db: Statements, queues: readonly string[]): Promise<NextJob | undefined> {
  // Window functions and no joins among the parts, so that the plan is as good before the tables have statistics.
  const [job] = await db.$queryRaw<NextJob[]>`
    WITH job AS (
      SELECT "runId", 1 AS queued, 0 AS running, 0 AS share, NULL::timestamptz AS "startedAt"
      FROM "Job" WHERE status = 'queued' AND queue = ANY(${queues}::text[])
      UNION ALL
      SELECT "runId", 0, 1, (queue = ANY(${queues}::text[]))::int, NULL FROM "Job" WHERE status = 'running'
      UNION ALL
      SELECT "runId", 0, 0, 0, "startedAt" FROM unnest(${queues}::text[]) AS name, LATERAL (
        SELECT "runId", "startedAt" FROM "Job" WHERE queue = name AND "startedAt" IS NOT NULL
        ORDER BY "startedAt" DESC LIMIT ${TURNS_REMEMBERED}
      ) AS recent
    ), run AS (
      SELECT "runId", sum(queued) AS queued, sum(running) AS running, sum(share) AS share, max("startedAt") AS turn
      FROM job GROUP BY "runId"
    ), standing AS (
      SELECT "runId", queued, share, turn, r."deploymentId", d.concurrency, r.kind = 'drift' AS "isDrift",
        sum(running) OVER (PARTITION BY r."deploymentId") AS "deploymentRunning",
        sum(share) OVER stack AS "stackShare", max(turn) OVER stack AS "stackTurn", sum(queued) OVER stack AS "stackQueued"
      FROM run JOIN "Run" r ON r.id = "runId" JOIN "Deployment" d ON d.id = r."deploymentId"
      WINDOW stack AS (PARTITION BY r."stackId", r.kind = 'drift')
    ), chosen AS (
      SELECT "runId", "deploymentId", concurrency FROM standing
      WHERE queued > 0 AND (concurrency IS NULL OR "deploymentRunning" < concurrency)
      ORDER BY "isDrift", "stackShare", "stackTurn" NULLS FIRST, "stackQueued", share, turn NULLS FIRST, queued, "runId"
      LIMIT 1
    )
    SELECT j.id, j.kind, chosen."deploymentId", chosen.concurrency FROM chosen, LATERAL (
      SELECT id, kind FROM "Job" WHERE "runId" = chosen."runId" AND status = 'queued' AND queue = ANY(${queues}::text[])
      ORDER BY priority, id LIMIT 1
    ) AS j`;
  return job;
}
