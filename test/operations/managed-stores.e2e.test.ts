import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { settleSslMode } from '#postgres';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { logLines } from '../failures/installation.js';
import { type Cluster, type ClusterServer, startCluster } from '../support/cluster.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';
import { type Certificate, loopbackCertificate } from '../support/tls.js';
import { startPgBouncer, startValkeyCluster } from './support/stores.js';

let cluster: Cluster;
let server: ClusterServer;
let queueUrl: string;

beforeAll(async () => {
  cluster = await startCluster();
  queueUrl = await cluster.postgres.createDatabase();
});
afterAll(() => cluster.stop());

const query = (url: string, sql: string) => withClient(url, async (db) => (await db.query(sql)).rows);
const withQuery = (url: string, search: string) => Object.assign(new URL(url), { search }).href;

/** One worker serves all the tests, while its server is started anew on other stores. Gives that server's log. */
async function applyWith(env: NodeJS.ProcessEnv) {
  const earlier = server?.output().length ?? 0;
  if (server) {
    Object.assign(server.env, env);
    await server.restart();
  } else {
    server = await cluster.startServer({ env });
    await cluster.startWorker();
  }
  const stack = await DrivenStack.create(
    server.client,
    { name: randomUUID() },
    oneComponent('resource "terraform_data" "this" {}'),
  );
  await stack.apply();
  expect(Object.keys(await stack.recorded())).toEqual(['terraform_data.this']);
  return server.output().slice(earlier);
}

it('applies with the database and the queue behind PgBouncer', async () => {
  const pooled = await startPgBouncer(cluster.postgres.url);
  await applyWith({ STACKD_DATABASE_URL: pooled(cluster.databaseUrl), STACKD_QUEUE_URL: pooled(queueUrl) });
});

it('applies on a Valkey cluster whose named node lacks the slot, and logs only JSON', async () => {
  const { named, other } = await startValkeyCluster();
  const log = await applyWith({ STACKD_DATABASE_URL: cluster.databaseUrl, STACKD_QUEUE_URL: named.url });
  expect(await other.client.dbsize()).toBeGreaterThan(0);
  expect(logLines(log)).toContainEqual(expect.objectContaining({ msg: 'A job ended' }));
});

it('falls back from "prefer" to no TLS, but not from "require"', async () => {
  const connects = async (search: string) =>
    query(await settleSslMode(withQuery(queueUrl, search), 30_000, {}), 'SELECT 1');
  await expect(connects('sslmode=prefer')).resolves.toHaveLength(1);
  await expect(connects('sslmode=require')).rejects.toThrow('does not support SSL');
});

describe('PostgreSQL with a self-signed certificate', () => {
  let own: Certificate;
  let foreign: Certificate;
  let [tlsOnly, clearOnly] = ['', ''];

  /** Whether the connection has TLS, or why it failed. */
  async function outcomeOf(url: string, search: string, env = {}) {
    try {
      const settled = await settleSslMode(withQuery(url, search), 30_000, env);
      return (await query(settled, 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'))[0].ssl
        ? 'TLS'
        : 'clear';
    } catch (error) {
      return (error as Error).message;
    }
  }

  beforeAll(async () => {
    const { url, createDatabase } = cluster.postgres;
    [own, foreign, tlsOnly, clearOnly] = await Promise.all([
      loopbackCertificate(),
      loopbackCertificate(),
      createDatabase(),
      createDatabase(),
    ]);
    const [{ hba_file: file }] = await query(url, 'SHOW hba_file');
    const refuse = (kind: string, database: string) =>
      `${kind} ${new URL(database).pathname.slice(1)} all all reject\n`;
    writeFileSync(file, refuse('hostnossl', tlsOnly) + refuse('hostssl', clearOnly) + readFileSync(file, 'utf8'));
    for (const [name, value] of Object.entries({ ssl_cert_file: own.file, ssl_key_file: own.keyFile, ssl: 'on' }))
      await query(url, `ALTER SYSTEM SET ${name} = '${value}'`);
    await query(url, 'SELECT pg_reload_conf()');
    await until(async () => (await outcomeOf(queueUrl, 'sslmode=no-verify')) === 'TLS');
  });

  it('is connected to as libpq would', async () => {
    const misnamed = queueUrl.replace('127.0.0.1', 'localhost');
    const cases: [url: string, search: string, outcome: string, env?: object][] = [
      [queueUrl, '', 'TLS'],
      [queueUrl, 'sslmode=disable', 'clear'],
      [queueUrl, '', 'clear', { PGSSLMODE: 'disable' }],
      [queueUrl, 'sslmode=allow', 'clear'],
      [tlsOnly, 'sslmode=allow', 'TLS'],
      [clearOnly, 'sslmode=prefer', 'clear'],
      [clearOnly, 'sslmode=require', 'pg_hba.conf rejects'],
      [queueUrl, 'sslmode=require', 'TLS', { PGSSLMODE: 'disable' }],
      [queueUrl, `sslmode=require&sslrootcert=${foreign.file}`, 'self-signed certificate'],
      [misnamed, `sslmode=verify-ca&sslrootcert=${own.file}`, 'TLS'],
      [queueUrl, 'sslmode=verify-ca', 'self-signed certificate'],
      [queueUrl, 'sslmode=verify-full', 'TLS', { PGSSLROOTCERT: own.file }],
      [misnamed, `sslmode=verify-full&sslrootcert=${own.file}`, 'does not match'],
      [queueUrl, 'sslrootcert=system', 'self-signed certificate'],
      [queueUrl, 'sslmode=required', 'is none of disable, allow'],
    ];
    for (const [url, search, outcome, env] of cases)
      expect.soft(await outcomeOf(url, search, env), `${search} ${JSON.stringify(env)}`).toContain(outcome);
  });

  it('carries an apply, as the database and as the queue, under "require"', async () => {
    const [database, queue] = [cluster.databaseUrl, tlsOnly].map((url) => withQuery(url, 'sslmode=require'));
    await applyWith({ STACKD_DATABASE_URL: database, STACKD_QUEUE_URL: queue });
    const sessions = `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'stackd'`;
    expect(await query(cluster.postgres.url, sessions)).toEqual([{ ssl: true }]);
  });
});
