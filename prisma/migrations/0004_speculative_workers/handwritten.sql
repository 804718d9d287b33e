-- Workers register again within seconds.
DELETE FROM "Worker";

UPDATE "Job" j SET queue = j.queue || '/speculative'
FROM "Run" r JOIN "Configuration" c ON c.id = r."configurationId"
WHERE r.id = j."runId" AND c.speculative AND j.status IN ('queued', 'running');
