import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { StackdClient } from '#contracts';
import { ADMIN_TOKEN, useServers, WORKER_TOKEN, type TestServer } from './support/server.js';

const MIB = 2 ** 20;
const servers = useServers();
let server: TestServer;
let strict: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings());
  strict = await servers.start({ ...server.settings, requestsPerSecond: 3 });
});

/** Sends the headers alone, so an answer shows that the server did not wait for the body. */
async function announce(route: string, token: string, type: string, bytes: number) {
  const [method, path] = route.split(' ');
  const headers = { authorization: `Bearer ${token}`, 'content-type': `application/${type}`, 'content-length': bytes };
  const call = request(server.url + path, { method, headers });
  call.flushHeaders();
  const [response] = await once(call, 'response');
  return json(response).finally(() => call.destroy());
}

describe('a body is refused unread', () => {
  it.each([
    ['POST /v1/stacks', ADMIN_TOKEN, 'json', 2],
    ['POST /v1/stacks/shop/configurations', ADMIN_TOKEN, 'gzip', 100],
    ['POST /worker/v1/workers/worker/claims', WORKER_TOKEN, 'json', 2],
    ['POST /worker/v1/recoveries', WORKER_TOKEN, 'json', 256],
  ])('past the limit of %s', async (route, token, type, limit) => {
    const problem = await announce(route, token, type, limit * MIB + 1);
    expect(problem).toMatchObject({ code: 'too_large', detail: expect.stringContaining(` ${limit} MiB`) });
  });

  it('from where it passes the limit, if it announces no length', async () => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/gzip' };
    const call = request(`${server.url}/v1/stacks`, { method: 'POST', headers });
    call.write(Buffer.alloc(2 * MIB + 1));
    const [response] = await once(call, 'response');
    expect(await json(response).finally(() => call.destroy())).toMatchObject({ code: 'too_large' });
  });

  it("without the job's credential", async () => {
    expect(await announce('POST /worker/v1/jobs/job/state', 'guess', 'json', 200 * MIB)).toMatchObject({ status: 401 });
  });
});

describe('the request rate', () => {
  async function flood(token: string) {
    for (;;) {
      const answers = await Promise.all(Array.from({ length: 8 }, () => strict.call('GET /v1/me', { token })));
      const refused = answers.find(({ status }) => status === 429);
      if (refused) return refused;
    }
  }
  const newToken = async (name: string) =>
    (await server.call('POST /v1/tokens', { json: { name, role: 'read' } })).body.token;

  it('is limited for each caller and for strangers, at no cost to another caller or to health checks', async () => {
    const [busy, calm] = [await newToken('busy'), await newToken('calm')];
    const [{ body, headers }] = await Promise.all([flood(busy), flood('stranger')]);
    expect([body.code, headers.get('retry-after')]).toEqual(['rate_limited', '1']);
    expect((await strict.call('GET /v1/me', { token: calm })).status).toBe(200);
    expect((await strict.call('GET /healthz', { token: null })).status).toBe(200);
  });

  it('only slows the client down', async () => {
    const token = await newToken('patient');
    await flood(token);
    const { access } = new StackdClient({ url: strict.url, token });
    const answers = await Promise.all(Array.from({ length: 4 }, () => access.me()));
    expect(new Set(answers.map(({ actor }) => actor))).toEqual(new Set(['token:patient']));
  });
});
