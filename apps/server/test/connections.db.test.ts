import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { sharedPostgres } from '../../../test/support/postgres.js';
import { withClient } from '../../cli/src/daemon/postgres/connection.js';
import { Database, isTransientDatabaseError, isUniqueViolation, type Statements } from '../src/platform/index.js';

async function connect(...settings: string[]) {
  const url = await sharedPostgres.createMigratedDatabase();
  for (const setting of settings)
    await withClient(url, (client) => client.query(`ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`));
  const db = new Database(url, pino({ level: 'silent' }));
  await db.stack.create({ data: { id: 's', name: 'shop' } });
  onTestFinished(() => db.$disconnect());
  return db;
}

it('reads and writes the same times in a database that is set to another zone', async () => {
  const db = await connect("timezone = 'Asia/Tokyo'");
  const { createdAt } = await db.stack.findUniqueOrThrow({ where: { id: 's' } });
  expect(Math.abs(createdAt.getTime() - Date.now())).toBeLessThan(600_000);

  const noon = new Date('2026-06-01T12:00:00Z');
  await db.stack.update({ where: { id: 's' }, data: { createdAt: noon } });
  expect(await db.direct.$queryRaw`SELECT "createdAt" FROM "Stack"`).toEqual([{ createdAt: noon }]);
});

it("prepares a statement once, but not one that a newer server's migration would break", async () => {
  const db = await connect();
  await db.direct.transaction(async (tx) => {
    const read = async () => [await tx.$queryRaw`SELECT name FROM "Stack"`, await tx.$queryRaw`SELECT * FROM "Stack"`];
    await read();
    await tx.$executeRaw`ALTER TABLE "Stack" ADD newer int DEFAULT 1`;
    expect(await read()).toMatchObject([[{ name: 'shop' }], [{ newer: 1 }]]);
    const uses = await tx.$queryRaw`
      SELECT (generic_plans + custom_plans)::int AS uses FROM pg_prepared_statements WHERE statement LIKE 'SELECT name%'`;
    expect(uses).toEqual([{ uses: 2 }]);
  });
});

it('undoes a direct transaction that fails, and says why it did', async () => {
  const db = await connect();
  const failureOf = (last: (tx: Statements) => Promise<unknown>) =>
    db.direct
      .transaction(async (tx) => {
        await tx.$executeRaw`UPDATE "Stack" SET name = 'changed'`;
        await last(tx);
      })
      .catch((error: unknown) => [isUniqueViolation(error), isTransientDatabaseError(error)]);

  expect(await failureOf(() => Promise.reject(new Error('Refused')))).toEqual([false, false]);
  expect(await failureOf((tx) => tx.$executeRaw`INSERT INTO "Stack" (id, name) VALUES ('s', 's')`)).toEqual([
    true,
    false,
  ]);
  expect(await failureOf((tx) => tx.$executeRaw`SELECT pg_terminate_backend(pg_backend_pid())`)).toEqual([false, true]);
  expect(await db.stack.findMany({ select: { name: true } })).toEqual([{ name: 'shop' }]);
});
