import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { ServerSettings } from '#server';
import { WorkerSettings } from '#worker';
import { writeStackFiles } from '../../../../test/support/stack-files.js';
import { SERVER, WORKER } from '../../src/daemon/settings/catalogue.js';
import { readSettings } from '../../src/daemon/settings/read.js';
import { keyOf } from '../../src/daemon/settings/setting.js';

const secrets = {
  STACKD_DATABASE_URL: 'postgres://127.0.0.1/stackd',
  STACKD_QUEUE_URL: 'redis://127.0.0.1',
  STACKD_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
  STACKD_WORKER_TOKEN: 'worker-token',
};
const server = (env = {}, flags = {}) =>
  readSettings(ServerSettings, SERVER, { flags, env: { ...secrets, ...env }, defaults: { port: 7420 } });
const worker = (env = {}, flags = {}) =>
  readSettings(WorkerSettings, WORKER, {
    flags,
    env: { ...secrets, STACKD_SERVER_URL: 'http://127.0.0.1', ...env },
    defaults: { engines: ['tofu'], dataDir: '/data', workDir: '/jobs' },
  });

function refusalOf(read: () => unknown) {
  try {
    read();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error('The settings were accepted.');
}

it('prefers a flag to its variable, and takes an empty variable as unset', () => {
  const env = { STACKD_PORT: '1', STACKD_LEASE_SECONDS: '2', STACKD_PUBLIC_URL: '', STACKD_ALLOW_LOCAL_GIT: 'true' };
  const settings = server(env, { port: '3' });
  expect(settings).toMatchObject({ port: 3, leaseSeconds: 2, sources: { allowLocalGit: true } });
  expect(settings.publicUrl).toBeUndefined();
});

it('splits a list in a variable at commas, and never in a flag', () => {
  const settings = worker({ STACKD_PASS_ENV: 'A, B' }, { engine: ['/opt/a,b/tofu'] });
  expect(settings).toMatchObject({ passEnv: ['A', 'B'], engines: ['/opt/a,b/tofu'] });
});

it('reads files with a byte-order mark and CRLF as it reads clean ones', async () => {
  const folder = await writeStackFiles({
    token: '\uFEFFfrom-a-file\r\n',
    'hosts.json': '\uFEFF{\r\n"git.example.com": { "token": "t" }\r\n}\r\n',
  });
  const settings = server({
    STACKD_ADMIN_TOKEN_FILE: path.join(folder, 'token'),
    STACKD_SOURCE_CREDENTIALS_FILE: path.join(folder, 'hosts.json'),
  });
  expect(settings.adminToken).toBe('from-a-file');
  expect(settings.sources.credentials).toEqual({ 'git.example.com': { token: 't' } });
});

it("refuses a job's time limit that no timer can hold", () => {
  expect(refusalOf(() => server({ STACKD_APPLY_TIME_LIMIT_SECONDS: '2592000' }))).toContain('24 days');
});

it('names the flag and the variable of every problem at once', () => {
  const env = { STACKD_SERVER_URL: '', STACKD_PROVIDER_MIRROR: '/no/such', STACKD_WORKER_TOKEN_FILE: '/no/such' };
  expect(refusalOf(() => worker(env, { concurrency: 'many' })).split('\n')).toEqual([
    'Invalid settings',
    '--provider-mirror (STACKD_PROVIDER_MIRROR): there is no folder /no/such',
    'STACKD_WORKER_TOKEN (or STACKD_WORKER_TOKEN_FILE): both are set. Keep one.',
    '--server-url (STACKD_SERVER_URL): not set. It is where a server listens.',
    '--concurrency (STACKD_CONCURRENCY): must be a whole number',
  ]);
});

it.each(['{"git.example.com": hunter2}', '{"git.example.com": {"password": "hunter2"}}'])(
  'repeats no secret when it refuses one: %s',
  async (text) => {
    const file = path.join(await writeStackFiles({ 'hosts.json': text }), 'hosts.json');
    const env = { STACKD_DATABASE_URL: 'mysql://u:hunter2@db', STACKD_ENCRYPTION_KEY: 'hunter2' };
    const message = refusalOf(() => server(env, { sourceCredentialsFile: file }));
    expect(message.split('\n')).toHaveLength(4);
    expect(message).toContain('--source-credentials-file (STACKD_SOURCE_CREDENTIALS_FILE): ');
    expect(message).not.toContain('hunter2');
  },
);

describe.each([
  { name: 'server', schema: ServerSettings, catalogue: SERVER, read: server, derived: [] },
  {
    name: 'worker',
    schema: WorkerSettings,
    catalogue: WORKER,
    read: worker,
    derived: ['allowLoopback', 'closedPort', 'hiddenPaths', 'sandboxWorkDir'],
  },
])('the catalogue of the $name', ({ schema, catalogue, read, derived }) => {
  it('covers every setting that the command does not derive', () => {
    const keys = catalogue.map((setting) => setting.within ?? keyOf(setting));
    expect(new Set([...keys, ...derived])).toEqual(new Set(Object.keys(schema.shape)));
  });

  it('gives the true defaults in its help', () => {
    const settings: any = read();
    for (const setting of catalogue) {
      const stated = /\(default: ([\w.]+)\)/.exec(setting.help)?.[1];
      const actual = (setting.within ? settings[setting.within] : settings)[keyOf(setting)];
      if (stated) expect(String(actual), setting.name).toBe(stated);
    }
  });
});
