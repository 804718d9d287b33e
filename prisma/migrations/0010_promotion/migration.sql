-- AlterEnum
ALTER TYPE "RunKind" ADD VALUE 'rollback';

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "batch" TEXT,
ADD COLUMN     "retryOf" TEXT,
ADD COLUMN     "rollbackFrom" TEXT,
ADD COLUMN     "standsAside" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "configurationId" TEXT;

-- AlterTable
ALTER TABLE "Stack" ADD COLUMN     "directory" TEXT NOT NULL DEFAULT '.',
ADD COLUMN     "repositories" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Configuration" ADD COLUMN     "contentKey" TEXT NOT NULL DEFAULT '';

-- CreateTable
CREATE TABLE "AppliedConfiguration" (
    "sequence" SERIAL NOT NULL,
    "deploymentId" TEXT NOT NULL,
    "contentKey" TEXT NOT NULL,
    "configurationId" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "rolledBack" BOOLEAN NOT NULL DEFAULT false,
    "appliedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT clock_timestamp(),

    CONSTRAINT "AppliedConfiguration_pkey" PRIMARY KEY ("sequence")
);

-- CreateIndex
CREATE UNIQUE INDEX "AppliedConfiguration_deploymentId_contentKey_key" ON "AppliedConfiguration"("deploymentId", "contentKey");

-- CreateIndex
CREATE INDEX "Run_configurationId_idx" ON "Run"("configurationId");

-- AddForeignKey
ALTER TABLE "AppliedConfiguration" ADD CONSTRAINT "AppliedConfiguration_deploymentId_fkey" FOREIGN KEY ("deploymentId") REFERENCES "Deployment"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Their remote sources are sealed, so earlier uploads cannot be compared here, and each counts as its own content.
UPDATE "Configuration" SET "contentKey" = id;

INSERT INTO "AppliedConfiguration" ("deploymentId", "contentKey", "configurationId", "runId", "appliedAt")
SELECT "deploymentId", "configurationId", "configurationId", max(id), max("finishedAt") FROM "Run"
WHERE kind = 'apply' AND NOT destroy AND status = 'applied' AND "finishedAt" IS NOT NULL
GROUP BY "deploymentId", "configurationId" ORDER BY max("finishedAt");

UPDATE "Stack" s SET repositories = ARRAY[g.repository], directory = g.directory
FROM "GitConnection" g WHERE g."stackId" = s.id;
