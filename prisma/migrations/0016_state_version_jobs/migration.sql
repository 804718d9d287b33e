-- CreateIndex
CREATE INDEX "StateVersion_jobId_idx" ON "StateVersion"("jobId");
