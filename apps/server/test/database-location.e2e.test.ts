import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { type Postgres, startPostgres } from '../../../test/support/postgres.js';
import { withClient } from '../../cli/src/daemon/postgres/connection.js';
import { Database } from '../src/platform/database/database.js';
import { DatabaseLocation } from '../src/platform/database/location.js';
import { migrate } from '../src/platform/database/migrate.js';

let postgres: Postgres;
let data: string;
const query = (url: string, sql: string) => withClient(url, (client) => client.query(sql));

beforeAll(async () => {
  postgres = await startPostgres();
  data = (await query(postgres.url, 'SHOW data_directory')).rows[0].data_directory;
});
afterAll(() => postgres.stop());

async function watched(url: string) {
  await migrate(url);
  const db = new Database(url, pino({ level: 'silent' }));
  onTestFinished(() => db.$disconnect());
  const location = new DatabaseLocation(db);
  await location.tick();
  // A connection that a restart has ended fails once.
  return { location, hasChanged: () => expect.poll(() => location.hasChanged()) };
}

it('takes neither an upgrade in place, nor a rewritten table, nor a crash for a restore', async () => {
  const url = await postgres.createDatabase();
  const first = readFileSync(new URL('../../../prisma/migrations/0001_initial/migration.sql', import.meta.url), 'utf8');
  await query(
    url,
    `CREATE TABLE _prisma_migrations (id text, checksum text, migration_name text, finished_at timestamptz,
       rolled_back_at timestamptz, applied_steps_count int);
     ${first}
     INSERT INTO _prisma_migrations VALUES ('', '${createHash('sha256').update(first).digest('hex')}', '0001_initial', now())`,
  );
  await query(url, `INSERT INTO "Stack" (id, name) VALUES ('stack-1', 'shop')`);
  const { hasChanged } = await watched(url);
  await query(url, 'VACUUM (FULL, FREEZE) "Installation"');
  await postgres.restart();
  await hasChanged().toBe(false);
});

it('notices the promotion of a replica, until that is accepted', async () => {
  const { location, hasChanged } = await watched(await postgres.createDatabase());
  writeFileSync(`${data}/standby.signal`, '', { mode: 0o666 });
  execFileSync('chown', [`--reference=${data}`, `${data}/standby.signal`]);
  await postgres.restart();
  await query(postgres.url, 'SELECT pg_promote()');
  await hasChanged().toBe(true);
  await location.tick();
  await hasChanged().toBe(true);
  await location.accept();
  await hasChanged().toBe(false);
});

it('notices that the disk has gone back to a snapshot', async () => {
  const { location, hasChanged } = await watched(await postgres.createDatabase());
  await postgres.kill();
  execFileSync('cp', ['-a', data, `${data}.snapshot`]);
  await postgres.restart();
  await hasChanged().toBe(false);
  await location.tick();
  await postgres.kill();
  execFileSync('sh', ['-c', 'rm -r "$0" && mv "$0.snapshot" "$0"', data]);
  await postgres.restart();
  await hasChanged().toBe(true);
});
