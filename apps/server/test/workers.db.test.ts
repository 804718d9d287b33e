import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { Notifications } from '../src/platform/database/notifications.js';
import { Metrics } from '../src/platform/metrics.js';
import { WorkersService } from '../src/domains/workers/workers.service.js';
import { useServers, WORKER_TOKEN, type TestServer } from './support/server.js';

const TERRAFORM = { name: 'terraform', version: '1.15.5' } as const;
const TOFU = { name: 'opentofu', version: '1.11.5' } as const;
const servers = useServers();
let server: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings());
});
beforeEach(() => server.db.worker.deleteMany());

const register = (id: string, pool: string, engines: object[] = [TERRAFORM]) =>
  server.call(`PUT /worker/v1/workers/${id}`, {
    token: WORKER_TOKEN,
    json: { name: `host-${id}`, pool, engines, sandboxed: false },
  });
const silence = (id: string, minutes: number) =>
  server.db.worker.update({ where: { id }, data: { lastSeenAt: new Date(Date.now() - minutes * 60_000) } });
const listed = async () => (await server.call('GET /v1/workers')).body.items;

describe('workers', () => {
  it('are listed until they sign off', async () => {
    await register('a', 'default');
    expect(await listed()).toEqual([
      {
        id: 'a',
        name: 'host-a',
        pool: 'default',
        engines: [TERRAFORM],
        operations: ['plan', 'apply'],
        lastSeenAt: expect.any(String),
      },
    ]);
    await server.call('DELETE /worker/v1/workers/a', { token: WORKER_TOKEN });
    expect(await listed()).toEqual([]);
  });

  it("offer their pool's engines, each once, while they are live", async () => {
    await register('a', 'eu');
    await register('b', 'eu', [TERRAFORM, TOFU]);
    await register('c', 'us', [TOFU]);
    const engines = () => server.app.get(WorkersService).liveEngines(server.db, 'eu', 'plan');
    expect(await engines()).toEqual([TERRAFORM, TOFU]);
    await silence('b', 1);
    expect(await engines()).toEqual([TERRAFORM]);
  });

  it('are dropped after a long silence', async () => {
    await register('a', 'default');
    await silence('a', 60);
    expect(await listed()).toEqual([]);
    await register('b', 'default');
    expect(await server.db.worker.count()).toBe(1);
  });

  it('are announced when new, back or changed, but not at each heartbeat', async () => {
    const heard: string[] = [];
    server.app.get(Notifications).listen('workers', (pool) => pool.startsWith('heard') && heard.push(pool));
    await register('a', 'heard');
    await register('a', 'heard');
    await silence('a', 1);
    await register('a', 'heard');
    await register('a', 'heard-last');
    await expect.poll(() => heard).toEqual(['heard', 'heard', 'heard-last']);
  });
});

describe('metrics', () => {
  const scrape = async () => (await server.call('GET /metrics')).body.split('\n');

  it('need a token', async () => {
    expect((await server.call('GET /metrics', { token: null })).status).toBe(401);
  });

  it('count the live workers of each pool, from zero', async () => {
    await server.call('POST /v1/stacks', { json: { name: 's', pool: 'zürich', applyPool: 'idle' } });
    await register('a', 'zürich');
    await register('b', 'idle');
    await silence('b', 1);

    expect(await scrape()).toEqual(
      expect.arrayContaining([
        'stackd_workers{pool="zürich"} 1',
        'stackd_jobs_queued{pool="idle"} 0',
        'stackd_workers{pool="idle"} 0',
      ]),
    );
  });

  it('record waits, job times and minted tokens', async () => {
    const metrics = server.app.get(Metrics);
    metrics.jobStarted({ pool: 'eu', waitSeconds: 2 });
    metrics.jobFinished({ pool: 'eu', kind: 'apply', status: 'failed', seconds: 7 });
    metrics.tokenMinted('apply');
    expect(await scrape()).toEqual(
      expect.arrayContaining([
        'stackd_job_wait_seconds_sum{pool="eu"} 2',
        'stackd_job_duration_seconds_sum{pool="eu",kind="apply",status="failed"} 7',
        'stackd_tokens_minted_total{operation="apply"} 1',
      ]),
    );
  });
});
