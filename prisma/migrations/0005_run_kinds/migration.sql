-- CreateEnum
CREATE TYPE "RunKind" AS ENUM ('plan', 'plan_refresh', 'plan_retire', 'drift', 'apply', 'refresh', 'retire', 'destroy', 'destroy_retire', 'push');

-- CreateEnum
CREATE TYPE "RunOrigin" AS ENUM ('request', 'commit', 'upstream', 'schedule');

-- CreateEnum
CREATE TYPE "RunStatus" AS ENUM ('queued', 'planning', 'awaiting_approval', 'approved', 'applying', 'planned', 'applied', 'failed', 'discarded', 'stale', 'cancelled');

-- CreateEnum
CREATE TYPE "RunStop" AS ENUM ('drain', 'interrupt', 'kill');

-- CreateEnum
CREATE TYPE "JobKind" AS ENUM ('evaluate', 'plan', 'apply');

-- CreateEnum
CREATE TYPE "JobStatus" AS ENUM ('queued', 'running', 'succeeded', 'failed', 'lost', 'cancelled');

-- The columns are converted in place. Prisma's own statements would drop them.
ALTER TABLE "Run" ADD COLUMN "kind" "RunKind", ADD COLUMN "origin" "RunOrigin";

UPDATE "Run" SET
  "kind" = (CASE
    WHEN "mode" IN ('drift', 'push') THEN "mode"
    WHEN "mode" = 'refresh-only' AND "operation" = 'plan' THEN 'plan_refresh'
    WHEN "mode" = 'refresh-only' THEN 'refresh'
    WHEN "needsReview" AND "operation" = 'apply' THEN 'retire'
    WHEN "needsReview" THEN "operation" || '_retire'
    ELSE "operation"
  END)::"RunKind",
  "origin" = (CASE
    WHEN "author" IS NULL AND "mode" = 'drift' THEN 'schedule'
    WHEN "author" IS NULL THEN 'upstream'
    WHEN EXISTS (SELECT FROM "GitCommit" c WHERE c."runIds" @> ARRAY["Run"."id"]) THEN 'commit'
    ELSE 'request'
  END)::"RunOrigin";

ALTER TABLE "Run"
  ALTER COLUMN "kind" SET NOT NULL,
  ALTER COLUMN "origin" SET NOT NULL,
  DROP COLUMN "operation",
  DROP COLUMN "mode",
  DROP COLUMN "needsReview",
  ALTER COLUMN "stop" TYPE "RunStop" USING "stop"::"RunStop",
  ALTER COLUMN "status" DROP DEFAULT,
  ALTER COLUMN "status" TYPE "RunStatus" USING "status"::"RunStatus",
  ALTER COLUMN "status" SET DEFAULT 'queued';

-- A job that failed without its worker's result kept the end of its lease.
ALTER TABLE "Job"
  ALTER COLUMN "kind" TYPE "JobKind" USING "kind"::"JobKind",
  ALTER COLUMN "status" DROP DEFAULT,
  ALTER COLUMN "status" TYPE "JobStatus"
    USING (CASE WHEN "status" = 'failed' AND "leaseEndsAt" IS NOT NULL THEN 'lost' ELSE "status" END)::"JobStatus",
  ALTER COLUMN "status" SET DEFAULT 'queued';

-- A cancel now ends its run's queued applies at once, and no later pass looks for them.
UPDATE "Job" j SET "status" = 'cancelled', "finishedAt" = now()
FROM "Run" r WHERE r."id" = j."runId" AND r."stop" IS NOT NULL AND j."kind" = 'apply' AND j."status" = 'queued';

ALTER TABLE "Configuration" ALTER COLUMN "author" SET NOT NULL;
