import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';

const shadow = (name: string) => `
  CREATE FUNCTION fake_clock.${name}() RETURNS timestamptz LANGUAGE sql
  AS 'SELECT pg_catalog.${name}() + lead FROM fake_clock.setting';`;

/**
 * Servers take the time from PostgreSQL. This shadows its two clocks in one database, for connections that are made
 * afterwards, and gives a function that puts them forward. They also go on running.
 */
export async function installFakeClock(databaseUrl: string) {
  await withClient(databaseUrl, (db) =>
    db.query(`
      CREATE SCHEMA fake_clock;
      CREATE TABLE fake_clock.setting AS SELECT interval '0' AS lead;
      ${shadow('now')}
      ${shadow('clock_timestamp')}
      ALTER DATABASE ${db.database} SET search_path = public, fake_clock, pg_catalog`),
  );
  return async (seconds: number) => {
    const forward = 'UPDATE fake_clock.setting SET lead = lead + make_interval(secs => $1)';
    await withClient(databaseUrl, (db) => db.query(forward, [seconds]));
  };
}
