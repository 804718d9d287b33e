import pg from 'pg';
import { SUPERUSER, withClient } from './connection.js';

/** Makes sure that each role exists with its password, and owns a database of its name that no other can enter. */
export async function ensureRoles(superuserUrl: string, passwords: Record<string, string>): Promise<void> {
  await withClient(superuserUrl, async (client) => {
    await client.query(`REVOKE ALL ON DATABASE ${SUPERUSER}, template1 FROM PUBLIC`);
    for (const [role, password] of Object.entries(passwords)) {
      const name = pg.escapeIdentifier(role);
      const roles = await client.query('SELECT FROM pg_roles WHERE rolname = $1', [role]);
      if (roles.rowCount === 0) await client.query(`CREATE ROLE ${name} LOGIN PASSWORD ${pg.escapeLiteral(password)}`);
      const databases = await client.query('SELECT FROM pg_database WHERE datname = $1', [role]);
      if (databases.rowCount === 0) await client.query(`CREATE DATABASE ${name} OWNER ${name}`);
      await client.query(`REVOKE ALL ON DATABASE ${name} FROM PUBLIC`);
    }
  });
}
