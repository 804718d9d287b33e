-- Their remote sources are sealed, so earlier uploads cannot be compared here, and each counts as its own content.
UPDATE "Configuration" SET "contentKey" = id;

INSERT INTO "AppliedConfiguration" ("deploymentId", "contentKey", "configurationId", "runId", "appliedAt")
SELECT "deploymentId", "configurationId", "configurationId", max(id), max("finishedAt") FROM "Run"
WHERE kind = 'apply' AND NOT destroy AND status = 'applied' AND "finishedAt" IS NOT NULL
GROUP BY "deploymentId", "configurationId" ORDER BY max("finishedAt");

UPDATE "Stack" s SET repositories = ARRAY[g.repository], directory = g.directory
FROM "GitConnection" g WHERE g."stackId" = s.id;
