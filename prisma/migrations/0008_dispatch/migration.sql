-- AlterTable
ALTER TABLE "Deployment" ADD COLUMN     "applyPool" TEXT,
ADD COLUMN     "concurrency" INTEGER,
ADD COLUMN     "pool" TEXT;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "planFetchedAt" TIMESTAMPTZ(3);

-- CreateIndex
CREATE UNIQUE INDEX "Job_credentialHash_key" ON "Job"("credentialHash");

-- CreateIndex
CREATE INDEX "Job_queue_startedAt_idx" ON "Job"("queue", "startedAt");

-- Applies have queues of their own.
UPDATE "Job" SET queue = queue || '/apply' WHERE kind = 'apply' AND status IN ('queued', 'running');

-- Earlier servers did not record it.
UPDATE "Job" SET "planFetchedAt" = coalesce("startedAt", now()) WHERE kind = 'apply' AND status = 'running';
