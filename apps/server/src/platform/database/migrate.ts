import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import { connect } from '#postgres';
import { PACKAGE_ROOT } from '#manifest';
import { connectionTo, limitIdleTransactions } from './database.js';

/** The lock and the ledger are those of `prisma migrate`, so that its commands understand this database. */
const LOCK = 72_707_369;
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id VARCHAR(36) PRIMARY KEY,
  checksum VARCHAR(64) NOT NULL,
  finished_at TIMESTAMPTZ,
  migration_name VARCHAR(255) NOT NULL,
  logs TEXT,
  rolled_back_at TIMESTAMPTZ,
  started_at TIMESTAMPTZ NOT NULL DEFAULT now(),
  applied_steps_count INTEGER NOT NULL DEFAULT 0
)`;

interface Migration {
  name: string;
  checksum: string;
  sql: string;
}

/** Applies all pending migrations or none, and gives their names. */
export async function migrate(url: string): Promise<string[]> {
  const migrations = await readMigrations(join(PACKAGE_ROOT, 'prisma', 'migrations'));
  const client = await connect(connectionTo(url));
  try {
    await limitIdleTransactions(client);
    await client.query('BEGIN');
    await client.query('SELECT pg_advisory_xact_lock($1)', [LOCK]);
    await client.query(CREATE_LEDGER);
    const pending = await pendingAmong(migrations, client);
    for (const { name, checksum, sql } of pending) {
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksum, name],
      );
    }
    await client.query('COMMIT');
    return pending.map(({ name }) => name);
  } finally {
    await client.end();
  }
}

async function readMigrations(folder: string): Promise<Migration[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  return Promise.all(
    names.sort().map(async (name) => {
      // Git may have checked the file out with CRLF, which must not change its checksum.
      const sql = (await readFile(join(folder, name, 'migration.sql'), 'utf8')).replaceAll('\r\n', '\n');
      return { name, sql, checksum: createHash('sha256').update(sql).digest('hex') };
    }),
  );
}

async function pendingAmong(migrations: Migration[], client: pg.Client): Promise<Migration[]> {
  const { rows: applied } = await client.query<Omit<Migration, 'sql'>>(
    `SELECT migration_name AS name, checksum FROM _prisma_migrations
     WHERE finished_at IS NOT NULL AND rolled_back_at IS NULL`,
  );
  for (const { name, checksum } of applied) {
    const known = migrations.find((migration) => migration.name === name);
    if (!known) {
      throw new Error(
        `The database is from a newer release of stackd: it has migration ${name}. ` +
          'Run that release, or restore a backup from before the upgrade.',
      );
    }
    if (known.checksum !== checksum) {
      throw new Error(
        `The database had another version of migration ${name} applied to it. ` +
          'Run the build of stackd that made this database, or start with an empty one.',
      );
    }
  }
  return migrations.filter(({ name }) => !applied.some((migration) => migration.name === name));
}
