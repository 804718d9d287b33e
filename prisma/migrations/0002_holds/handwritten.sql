-- Earlier workers did not report the start of their engine.
UPDATE "Job" SET "engineStartedAt" = "startedAt" WHERE kind = 'apply' AND status = 'running';

-- Whoever hears of failures wants to hear of holds.
UPDATE "Webhook" SET events = events || ARRAY['held'] WHERE 'failed' = ANY(events);
