-- AlterTable
ALTER TABLE "ApiToken" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "WorkerToken" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "IdempotentRequest" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "AuditEvent" ALTER COLUMN "at" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "GitConnection" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "GitCommit" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "DataKey" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "SigningKey" ALTER COLUMN "signsFrom" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "RecoveryKey" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "wasAtRisk" TEXT[] DEFAULT ARRAY[]::TEXT[],
ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "engineEndedAt" TIMESTAMPTZ(3),
ADD COLUMN     "engineStartedAt" TIMESTAMPTZ(3),
ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "JobProgress" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Stack" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Configuration" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Deployment" ADD COLUMN     "attemptedConfigurationId" TEXT,
ADD COLUMN     "restored" BOOLEAN NOT NULL DEFAULT false,
ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "StateVersion" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "VariableSet" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "Webhook" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- AlterTable
ALTER TABLE "WebhookDelivery" ALTER COLUMN "createdAt" SET DEFAULT clock_timestamp();

-- CreateTable
CREATE TABLE "Installation" (
    "id" INTEGER NOT NULL,
    "location" TEXT NOT NULL,
    "ticks" BIGINT NOT NULL,

    CONSTRAINT "Installation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Hold" (
    "id" TEXT NOT NULL,
    "deploymentId" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "component" TEXT NOT NULL,
    "jobId" TEXT,
    "mayBeRunning" BOOLEAN NOT NULL,
    "atRisk" BYTEA NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT clock_timestamp(),

    CONSTRAINT "Hold_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Hold_jobId_key" ON "Hold"("jobId");

-- CreateIndex
CREATE INDEX "Hold_deploymentId_idx" ON "Hold"("deploymentId");

-- AddForeignKey
ALTER TABLE "Hold" ADD CONSTRAINT "Hold_deploymentId_fkey" FOREIGN KEY ("deploymentId") REFERENCES "Deployment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Hold" ADD CONSTRAINT "Hold_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- Earlier workers did not report the start of their engine.
UPDATE "Job" SET "engineStartedAt" = "startedAt" WHERE kind = 'apply' AND status = 'running';

-- Whoever hears of failures wants to hear of holds.
UPDATE "Webhook" SET events = events || ARRAY['held'] WHERE 'failed' = ANY(events);

-- Loading a dump gives a row another transaction id. Recovery from an archive, or a failover, starts another timeline.
CREATE FUNCTION database_location(written_in xid) RETURNS text LANGUAGE sql AS $$
  SELECT greatest(c.timeline_id, r.min_recovery_end_timeline) || '/' || written_in::text
  FROM pg_control_checkpoint() c, pg_control_recovery() r
$$;

-- A database that was never restored has the first migration's ledger row and function from one transaction, and no
-- stack from it.
INSERT INTO "Installation" (id, location, ticks)
SELECT 1, CASE WHEN EXISTS (
  SELECT FROM _prisma_migrations m, pg_proc p, "Stack" s
  WHERE m.migration_name = '0001_initial' AND p.oid = 'refuse_audit_change'::regproc
    AND (NOT m.xmin = p.xmin OR s.xmin = p.xmin)
) THEN 'unknown' ELSE database_location(pg_current_xact_id()::xid) END, 0;
