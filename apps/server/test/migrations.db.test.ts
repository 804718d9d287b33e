import { readdir, readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { currentSchema, sqlBetween } from '../../../prisma/tools/schema-diff.mjs';
import { withClient } from '../../cli/src/daemon/postgres/connection.js';
import { primaryKeyOf } from '../src/platform/sealing/sealed-column.js';
import { StoredColumn } from '../src/platform/sealing/stored-column.js';
import { useServers } from './support/server.js';
import { sharedPostgres } from '../../../test/support/postgres.js';

const MIGRATIONS = new URL('../../../prisma/migrations/', import.meta.url);
const servers = useServers();

const names = (await readdir(MIGRATIONS)).filter((name) => /^\d/.test(name)).sort();
const migrations = await Promise.all(
  names.map((name) => readFile(new URL(`${name}/migration.sql`, MIGRATIONS), 'utf8')),
);

/** Runs the scripts on an empty database, and gives the rows of the query. */
async function after(scripts: string[], query: string) {
  return withClient(await sharedPostgres.createDatabase(), async (db) => {
    await db.query(
      'CREATE TABLE _prisma_migrations (migration_name text, finished_at timestamptz, started_at timestamptz)',
    );
    for (const script of scripts) await db.query(script);
    return (await db.query(query)).rows;
  });
}

it('lead to the columns, indexes, constraints and enums that the schema describes', async () => {
  const catalogue = `
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default) AS line
      FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE contype IN ('f', 'p') AND connamespace = 'public'::regnamespace
    UNION SELECT concat_ws(' ', enumtypid::regtype, enumsortorder, enumlabel) FROM pg_enum
    ORDER BY line`;
  const described = await after([await sqlBetween(undefined, await currentSchema())], catalogue);
  expect(await after(migrations, catalogue)).toEqual(described);
  expect(await after(migrations.slice(0, -1), catalogue)).not.toEqual(described);
});

it('give each run of 0.1.0 its kind and origin, and each job its status and queue', async () => {
  const released = `
    INSERT INTO "Stack" (id, name) VALUES ('s', 's');
    INSERT INTO "Deployment" (id, "stackId", name) VALUES ('d', 's', 'd');
    INSERT INTO "Configuration" (id, "stackId", "archiveId", directory, packages, author, speculative) VALUES ('c', 's', 'a', '.', '', 'a', true);
    INSERT INTO "GitConnection" VALUES ('g', 's', '', '', '', '', '', '', true, false, true, '', '');
    INSERT INTO "GitCommit" (id, "connectionId", "pullRequest", sha, ref, outcome, "runIds") VALUES ('k', 'g', 0, '', '', '', '{apply commit}');
    INSERT INTO "Run" (id, "stackId", "deploymentId", "configurationId", destroy, "autoApprove", status, operation, mode, "needsReview", author)
    SELECT id, 's', 'd', 'c', false, false, 'awaiting_approval', operation, mode, review, author FROM (VALUES
      ('plan request', 'plan', 'normal', false, 'a'), ('plan_refresh request', 'plan', 'refresh-only', false, 'a'),
      ('plan_retire request', 'plan', 'normal', true, 'a'), ('drift schedule', 'plan', 'drift', false, NULL),
      ('drift request', 'plan', 'drift', false, 'a'), ('apply upstream', 'apply', 'normal', false, NULL),
      ('apply commit', 'apply', 'normal', false, 'a'), ('refresh request', 'apply', 'refresh-only', false, 'a'),
      ('retire request', 'apply', 'normal', true, 'a'), ('destroy request', 'destroy', 'normal', false, 'a'),
      ('destroy_retire request', 'destroy', 'normal', true, 'a'), ('push request', 'apply', 'push', false, 'a')
    ) AS runs (id, operation, mode, review, author);
    INSERT INTO "Job" (id, key, "runId", round, kind, queue, priority, spec, status, "leaseEndsAt")
    SELECT id, id, 'plan request', 1, 'plan', 'q', 0, '', status, lease FROM (VALUES
      ('lost q', 'failed', now()), ('failed q', 'failed', NULL), ('queued q/speculative', 'queued', NULL)
    ) AS jobs (id, status, lease);`;
  const rows = await after(
    [migrations[0]!, released, ...migrations.slice(1)],
    `SELECT id, kind || ' ' || origin AS found FROM "Run" WHERE status = 'awaiting_approval'
     UNION SELECT id, status || ' ' || queue FROM "Job"`,
  );
  expect(rows).toHaveLength(15);
  expect(rows.filter(({ id, found }) => id !== found)).toEqual([]);
});

it('give each sealed column the primary key that its values are bound to', async () => {
  const { db } = await servers.start(await servers.newSettings());
  const columns = (await StoredColumn.all(db)).map(({ definition }) => definition);
  expect(columns.length).toBeGreaterThan(20);
  expect(columns.map(({ table }) => primaryKeyOf(table))).toEqual(columns.map(({ key }) => key));
});
