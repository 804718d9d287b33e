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
