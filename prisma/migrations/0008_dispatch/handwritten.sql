-- Applies have queues of their own.
UPDATE "Job" SET queue = queue || '/apply' WHERE kind = 'apply' AND status IN ('queued', 'running');

-- Earlier servers did not record it.
UPDATE "Job" SET "planFetchedAt" = coalesce("startedAt", now()) WHERE kind = 'apply' AND status = 'running';
