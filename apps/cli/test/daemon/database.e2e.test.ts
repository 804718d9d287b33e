import { cpSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startProcess } from '../../../../test/support/process.js';
import { temporaryDirectory } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';
import { type DevDatabase, startDatabase } from '../../src/daemon/dev/database.js';
import { layoutOf } from '../../src/daemon/dev/layout.js';
import { connectTo, withClient } from '../../src/daemon/postgres/connection.js';
import { stopOrphan } from '../../src/daemon/postgres/orphan.js';

const closedFolder = temporaryDirectory();
const layout = layoutOf(path.join(closedFolder, "dätä 'dir' $HOME"));
const pidFile = path.join(layout.database, 'cluster/postmaster.pid');
const passwords = { superuser: 'first', application: "sec'ond@", queue: 'third' };
const start = () => startDatabase(layout, passwords, { given: tools.postgresBin, say: () => {} });
const query = async (url: string, text: string) => (await withClient(url, (client) => client.query(text))).rows;
let database: DevDatabase;

beforeAll(async () => {
  database = await start();
  await query(database.databaseUrl, 'CREATE TABLE kept AS SELECT 1 AS one');
});
afterAll(() => database.cluster.stop());

it('runs under a closed folder with an awkward name, and leaves it closed', () => {
  expect(statSync(closedFolder).mode & 0o777).toBe(0o700);
  expect(statSync(layout.database).mode & 0o777).toBe(0o700);
});

it("keeps the queue's role out of the application's database, and everyone out without a password", async () => {
  const queueRole = Object.assign(new URL(database.queueUrl), { pathname: '/stackd' });
  await expect(query(queueRole.href, 'SELECT * FROM kept')).rejects.toThrow('permission denied for database');
  await expect(query(database.queueUrl, "SELECT pg_read_file('PG_VERSION')")).rejects.toThrow('permission denied');
  expect(await connectTo(Object.assign(new URL(database.cluster.url), { password: 'password' }).href)).toBe('denied');
  expect(await query(database.cluster.url, 'SHOW unix_socket_directories')).toEqual([{ unix_socket_directories: '' }]);
});

it('leaves the running server alone when it is only a copy that names it', async () => {
  const copy = temporaryDirectory();
  cpSync(pidFile, path.join(copy, 'postmaster.pid'));
  await stopOrphan(copy, passwords.superuser);
  expect(await connectTo(database.databaseUrl)).toBe('accepted');
});

it('stops a server that an earlier start left running, and keeps its data', async () => {
  const earlier = database;
  database = await start();
  await earlier.cluster.ended;
  expect(await query(database.databaseUrl, 'SELECT * FROM kept')).toEqual([{ one: 1 }]);
});

it('starts after a crash, without signalling a process that has since been given the same id', async () => {
  const [, ...rest] = readFileSync(pidFile, 'utf8').split('\n');
  database.cluster.process.kill('SIGQUIT');
  await database.cluster.ended;
  const bystander = startProcess('sleep', ['600']);
  writeFileSync(pidFile, [bystander.pid, ...rest].join('\n'));

  database = await start();
  expect(await query(database.databaseUrl, 'SELECT * FROM kept')).toEqual([{ one: 1 }]);
  expect(bystander.running()).toBe(true);
  await bystander.kill();
});
