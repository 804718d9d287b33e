-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateTable
CREATE TABLE "ApiToken" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "stacks" TEXT[],
    "readSecrets" BOOLEAN NOT NULL,
    "expiresAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ApiToken_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "WorkerToken" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "pool" TEXT NOT NULL,
    "operations" TEXT[],
    "expiresAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "WorkerToken_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "IdempotentRequest" (
    "key" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "attempt" TEXT NOT NULL,
    "leaseEndsAt" TIMESTAMPTZ(3) NOT NULL,
    "answer" BYTEA,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "IdempotentRequest_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "AuditEvent" (
    "id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "stack" TEXT,
    "details" JSONB NOT NULL,

    CONSTRAINT "AuditEvent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "GitConnection" (
    "id" TEXT NOT NULL,
    "stackId" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "repository" TEXT NOT NULL,
    "apiUrl" TEXT NOT NULL,
    "hook" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "directory" TEXT NOT NULL,
    "pullRequests" BOOLEAN NOT NULL,
    "allowForks" BOOLEAN NOT NULL,
    "autoApprove" BOOLEAN NOT NULL,
    "token" BYTEA NOT NULL,
    "secret" BYTEA NOT NULL,
    "pausedUntil" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "GitConnection_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "GitCommit" (
    "id" TEXT NOT NULL,
    "sequence" SERIAL NOT NULL,
    "connectionId" TEXT NOT NULL,
    "pullRequest" INTEGER NOT NULL,
    "sha" TEXT NOT NULL,
    "ref" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "digest" TEXT,
    "paths" TEXT[],
    "diagnostics" BYTEA,
    "runIds" TEXT[],
    "superseded" TEXT,
    "again" BOOLEAN NOT NULL DEFAULT false,
    "lastStatus" TEXT,
    "commentId" TEXT,
    "commentHash" TEXT,
    "settled" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "GitCommit_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DataKey" (
    "id" INTEGER NOT NULL,
    "wrapped" BYTEA NOT NULL,
    "masterKey" TEXT NOT NULL,
    "active" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "DataKey_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "KeyHolder" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "masterKeys" TEXT[],
    "opensUpTo" INTEGER NOT NULL,
    "sealsWith" INTEGER NOT NULL,
    "seenAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "KeyHolder_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SigningKey" (
    "generation" INTEGER NOT NULL,
    "privateJwk" BYTEA NOT NULL,
    "signsFrom" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "tokensExpireAt" TIMESTAMPTZ(3),

    CONSTRAINT "SigningKey_pkey" PRIMARY KEY ("generation")
);

-- CreateTable
CREATE TABLE "RecoveryKey" (
    "generation" INTEGER NOT NULL,
    "privateJwk" BYTEA NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "RecoveryKey_pkey" PRIMARY KEY ("generation")
);

-- CreateTable
CREATE TABLE "OutboxTask" (
    "kind" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "requests" INTEGER NOT NULL DEFAULT 1,
    "dueAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "lastError" TEXT,
    "lease" TEXT,
    "leaseEndsAt" TIMESTAMPTZ(3),

    CONSTRAINT "OutboxTask_pkey" PRIMARY KEY ("kind","subject")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" TEXT NOT NULL,
    "stackId" TEXT NOT NULL,
    "deploymentId" TEXT NOT NULL,
    "configurationId" TEXT NOT NULL,
    "operation" TEXT NOT NULL,
    "mode" TEXT NOT NULL DEFAULT 'normal',
    "replace" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "pushed" BYTEA,
    "drifted" BOOLEAN NOT NULL DEFAULT false,
    "destroy" BOOLEAN NOT NULL,
    "autoApprove" BOOLEAN NOT NULL,
    "author" TEXT,
    "request" TEXT,
    "needsReview" BOOLEAN NOT NULL DEFAULT false,
    "rollout" TEXT,
    "status" TEXT NOT NULL DEFAULT 'queued',
    "reason" TEXT,
    "round" INTEGER NOT NULL DEFAULT 0,
    "baseRevision" INTEGER NOT NULL DEFAULT 0,
    "engineName" TEXT,
    "engineVersion" TEXT,
    "stop" TEXT,
    "pinned" BYTEA,
    "report" BYTEA,
    "eventCount" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Round" (
    "runId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "plan" BYTEA NOT NULL,
    "schedule" BYTEA NOT NULL,
    "approvedAt" TIMESTAMPTZ(3),
    "approver" TEXT,
    "comment" TEXT,

    CONSTRAINT "Round_pkey" PRIMARY KEY ("runId","number")
);

-- CreateTable
CREATE TABLE "RunEvent" (
    "runId" TEXT NOT NULL,
    "sequence" INTEGER NOT NULL,
    "data" BYTEA NOT NULL,

    CONSTRAINT "RunEvent_pkey" PRIMARY KEY ("runId","sequence")
);

-- CreateTable
CREATE TABLE "Job" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "round" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "component" TEXT,
    "status" TEXT NOT NULL DEFAULT 'queued',
    "queue" TEXT NOT NULL,
    "priority" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL DEFAULT 0,
    "spec" BYTEA NOT NULL,
    "result" BYTEA,
    "workerId" TEXT,
    "credentialHash" TEXT,
    "leaseEndsAt" TIMESTAMPTZ(3),
    "baseVersionId" TEXT,
    "identities" JSONB NOT NULL DEFAULT '[]',
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" TIMESTAMPTZ(3),
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "JobArtifact" (
    "jobId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "JobArtifact_pkey" PRIMARY KEY ("jobId","kind")
);

-- CreateTable
CREATE TABLE "JobProgress" (
    "jobId" TEXT NOT NULL,
    "attempt" INTEGER NOT NULL,
    "sequence" INTEGER NOT NULL,
    "content" BYTEA NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "JobProgress_pkey" PRIMARY KEY ("jobId","attempt","sequence")
);

-- CreateTable
CREATE TABLE "Stack" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "project" TEXT NOT NULL DEFAULT 'default',
    "engine" TEXT,
    "pool" TEXT NOT NULL DEFAULT 'default',
    "applyPool" TEXT,
    "componentInSubject" BOOLEAN NOT NULL DEFAULT false,
    "separateApprover" BOOLEAN NOT NULL DEFAULT false,
    "driftInterval" INTEGER,
    "readers" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "upstreams" TEXT[],
    "publishedOutputs" BYTEA,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Stack_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Archive" (
    "id" TEXT NOT NULL,
    "stackId" TEXT NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "Archive_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Configuration" (
    "id" TEXT NOT NULL,
    "stackId" TEXT NOT NULL,
    "archiveId" TEXT NOT NULL,
    "directory" TEXT NOT NULL,
    "packages" BYTEA NOT NULL,
    "deployments" TEXT[],
    "author" TEXT,
    "speculative" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Configuration_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Deployment" (
    "id" TEXT NOT NULL,
    "stackId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "engine" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "activeRunId" TEXT,
    "configurationId" TEXT,
    "outputs" BYTEA,
    "lockReason" TEXT,
    "lockedBy" TEXT,
    "lockedAt" TIMESTAMPTZ(3),
    "driftPeriodAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Deployment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ComponentInstance" (
    "id" TEXT NOT NULL,
    "deploymentId" TEXT NOT NULL,
    "address" TEXT NOT NULL,
    "present" BOOLEAN NOT NULL DEFAULT true,
    "versionId" TEXT,
    "resources" INTEGER NOT NULL DEFAULT 0,
    "providers" JSONB NOT NULL DEFAULT '[]',
    "dependencies" TEXT[],
    "inputs" BYTEA,
    "outputs" BYTEA,

    CONSTRAINT "ComponentInstance_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "StateVersion" (
    "id" TEXT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "jobId" TEXT,
    "lineage" TEXT NOT NULL,
    "serial" INTEGER NOT NULL,
    "resources" INTEGER NOT NULL,
    "scrubbed" BOOLEAN NOT NULL,
    "recoverable" BOOLEAN NOT NULL DEFAULT false,
    "content" BYTEA NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "StateVersion_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "VariableSet" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "readers" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "VariableSet_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Variable" (
    "setId" TEXT NOT NULL,
    "category" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" BYTEA NOT NULL,
    "applyValue" BYTEA,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Variable_pkey" PRIMARY KEY ("setId","category","key")
);

-- CreateTable
CREATE TABLE "Webhook" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "url" BYTEA NOT NULL,
    "origin" TEXT NOT NULL,
    "secret" BYTEA NOT NULL,
    "events" TEXT[],
    "stacks" TEXT[],
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Webhook_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "WebhookDelivery" (
    "id" TEXT NOT NULL,
    "webhookId" TEXT NOT NULL,
    "event" TEXT NOT NULL,
    "runId" TEXT,
    "round" INTEGER NOT NULL DEFAULT 0,
    "body" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'pending',
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "lastResult" TEXT,
    "lastAttemptAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "WebhookDelivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Worker" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "pool" TEXT NOT NULL,
    "engines" JSONB NOT NULL,
    "lastSeenAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Worker_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "ApiToken_name_key" ON "ApiToken"("name");

-- CreateIndex
CREATE UNIQUE INDEX "ApiToken_hash_key" ON "ApiToken"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "WorkerToken_name_key" ON "WorkerToken"("name");

-- CreateIndex
CREATE UNIQUE INDEX "WorkerToken_hash_key" ON "WorkerToken"("hash");

-- CreateIndex
CREATE INDEX "IdempotentRequest_createdAt_idx" ON "IdempotentRequest"("createdAt");

-- CreateIndex
CREATE INDEX "AuditEvent_stack_id_idx" ON "AuditEvent"("stack", "id");

-- CreateIndex
CREATE INDEX "AuditEvent_actor_id_idx" ON "AuditEvent"("actor", "id");

-- CreateIndex
CREATE INDEX "AuditEvent_action_id_idx" ON "AuditEvent"("action", "id");

-- CreateIndex
CREATE UNIQUE INDEX "GitConnection_stackId_key" ON "GitConnection"("stackId");

-- CreateIndex
CREATE INDEX "GitConnection_hook_idx" ON "GitConnection"("hook");

-- CreateIndex
CREATE INDEX "GitCommit_connectionId_pullRequest_sequence_idx" ON "GitCommit"("connectionId", "pullRequest", "sequence");

-- CreateIndex
CREATE INDEX "GitCommit_runIds_idx" ON "GitCommit" USING GIN ("runIds");

-- CreateIndex
CREATE INDEX "Run_stackId_id_idx" ON "Run"("stackId", "id");

-- CreateIndex
CREATE INDEX "Run_deploymentId_status_idx" ON "Run"("deploymentId", "status");

-- CreateIndex
CREATE INDEX "Run_deploymentId_id_idx" ON "Run"("deploymentId", "id");

-- CreateIndex
CREATE INDEX "Run_status_idx" ON "Run"("status");

-- CreateIndex
CREATE INDEX "Run_rollout_idx" ON "Run"("rollout");

-- CreateIndex
CREATE INDEX "Run_request_idx" ON "Run"("request");

-- CreateIndex
CREATE INDEX "Job_status_leaseEndsAt_idx" ON "Job"("status", "leaseEndsAt");

-- CreateIndex
CREATE UNIQUE INDEX "Job_runId_round_key_key" ON "Job"("runId", "round", "key");

-- CreateIndex
CREATE INDEX "JobProgress_createdAt_idx" ON "JobProgress"("createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Stack_name_key" ON "Stack"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Deployment_stackId_name_key" ON "Deployment"("stackId", "name");

-- CreateIndex
CREATE UNIQUE INDEX "ComponentInstance_deploymentId_address_key" ON "ComponentInstance"("deploymentId", "address");

-- CreateIndex
CREATE INDEX "StateVersion_instanceId_idx" ON "StateVersion"("instanceId");

-- CreateIndex
CREATE UNIQUE INDEX "VariableSet_name_key" ON "VariableSet"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Webhook_name_key" ON "Webhook"("name");

-- CreateIndex
CREATE INDEX "WebhookDelivery_webhookId_id_idx" ON "WebhookDelivery"("webhookId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "WebhookDelivery_webhookId_runId_round_event_key" ON "WebhookDelivery"("webhookId", "runId", "round", "event");

-- AddForeignKey
ALTER TABLE "GitCommit" ADD CONSTRAINT "GitCommit_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "GitConnection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_stackId_fkey" FOREIGN KEY ("stackId") REFERENCES "Stack"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_deploymentId_fkey" FOREIGN KEY ("deploymentId") REFERENCES "Deployment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_configurationId_fkey" FOREIGN KEY ("configurationId") REFERENCES "Configuration"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Round" ADD CONSTRAINT "Round_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RunEvent" ADD CONSTRAINT "RunEvent_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobArtifact" ADD CONSTRAINT "JobArtifact_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobProgress" ADD CONSTRAINT "JobProgress_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Archive" ADD CONSTRAINT "Archive_stackId_fkey" FOREIGN KEY ("stackId") REFERENCES "Stack"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Configuration" ADD CONSTRAINT "Configuration_stackId_fkey" FOREIGN KEY ("stackId") REFERENCES "Stack"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Deployment" ADD CONSTRAINT "Deployment_stackId_fkey" FOREIGN KEY ("stackId") REFERENCES "Stack"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ComponentInstance" ADD CONSTRAINT "ComponentInstance_deploymentId_fkey" FOREIGN KEY ("deploymentId") REFERENCES "Deployment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "StateVersion" ADD CONSTRAINT "StateVersion_instanceId_fkey" FOREIGN KEY ("instanceId") REFERENCES "ComponentInstance"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Variable" ADD CONSTRAINT "Variable_setId_fkey" FOREIGN KEY ("setId") REFERENCES "VariableSet"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "WebhookDelivery" ADD CONSTRAINT "WebhookDelivery_webhookId_fkey" FOREIGN KEY ("webhookId") REFERENCES "Webhook"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- The audit log is append-only.
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The audit log is append-only: % is refused.', TG_OP;
END
$$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "AuditEvent"
FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change();
