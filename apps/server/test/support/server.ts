import { randomBytes } from 'node:crypto';
import type { Type } from '@nestjs/common';
import { afterAll, beforeAll } from 'vitest';
import { sharedPostgres, startPostgres, type Postgres } from '../../../../test/support/postgres.js';
import { AppModule } from '../../src/api/app.module.js';
import { Database } from '../../src/platform/database/database.js';
import { ServerSettings } from '../../src/platform/settings.js';
import { startApplication } from '../../src/start-server.js';

export const ADMIN_TOKEN = 'admin-token-of-the-tests';
export const WORKER_TOKEN = 'worker-token-of-the-tests';

export type TestServer = Awaited<ReturnType<typeof startTestServer>>;

interface CallOptions {
  json?: unknown;
  body?: string | Uint8Array;
  /** Null sends none. */
  token?: string | null;
  headers?: Record<string, string>;
}

/** Servers on the shared PostgreSQL. They are closed when the test file ends. */
export function useServers() {
  return useServersOn(sharedPostgres.createMigratedDatabase);
}

/** For an end-to-end file: as `useServers`, on a PostgreSQL that it may kill. */
export function useServersWithOwnPostgres() {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  // Hooks that come later run earlier, so the servers close first.
  afterAll(() => postgres.stop());
  return { ...useServersOn(() => postgres.createDatabase()), postgres: () => postgres };
}

function useServersOn(createDatabase: () => Promise<string>) {
  const started: TestServer[] = [];
  afterAll(() => Promise.all(started.map((server) => server.close())));

  return {
    /** The settings of a new installation. */
    async newSettings(overrides: Partial<ServerSettings> = {}): Promise<ServerSettings> {
      const databaseUrl = overrides.databaseUrl ?? (await createDatabase());
      const encryptionKey = randomBytes(32).toString('base64');
      const tokens = { adminToken: ADMIN_TOKEN, workerToken: WORKER_TOKEN };
      return {
        databaseUrl,
        queueUrl: databaseUrl,
        port: 0,
        encryptionKey,
        logLevel: 'silent',
        requestsPerSecond: 100_000,
        network: { allow: ['localhost'] },
        ...tokens,
        ...overrides,
      };
    },
    async start(settings: ServerSettings, root: Type = AppModule) {
      const server = await startTestServer(settings, root);
      started.push(server);
      return server;
    },
  };
}

async function startTestServer(settings: ServerSettings, root: Type) {
  const { app, url, close } = await startApplication(root, ServerSettings.parse(settings));

  /** The route is a method and a path, as in `GET /v1/stacks`. */
  async function call(route: string, { json, body, token = ADMIN_TOKEN, headers }: CallOptions = {}) {
    const [method, path] = route.split(' ');
    const response = await fetch(url + path, {
      method,
      body: json === undefined ? body : JSON.stringify(json),
      headers: {
        ...(token === null ? {} : { authorization: `Bearer ${token}` }),
        ...(json === undefined ? {} : { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const text = await response.text();
    const parsed: any = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body: parsed };
  }

  return { app, url, close, call, settings, db: app.get(Database) };
}
