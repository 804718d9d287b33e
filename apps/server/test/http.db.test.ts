import { validate } from '@readme/openapi-parser';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { Problem } from '#contracts';
import { ProbeController, ProbeModule } from './support/probe.js';
import { ADMIN_TOKEN, useServers, WORKER_TOKEN, type TestServer } from './support/server.js';

const servers = useServers();
const JSON_TYPE = { 'content-type': 'application/json' };
let server: TestServer;
let twin: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings(), ProbeModule);
  twin = await servers.start(server.settings, ProbeModule);
});

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

function onWork(work: () => Promise<unknown>, targets = [server, twin]) {
  const spy = vi.fn(work);
  for (const target of targets) target.app.get(ProbeController).work = spy;
  return spy;
}

describe('access', () => {
  it.each([null, 'wrong', WORKER_TOKEN])('refuses a client route to the token %s', async (token) => {
    const { status, body, headers } = await server.call('GET /v1/stacks', { token });
    expect([status, body.code, headers.get('www-authenticate')]).toEqual([401, 'unauthenticated', 'Bearer']);
  });

  it('refuses a worker route to the admin token', async () => {
    expect((await server.call('DELETE /worker/v1/workers/w')).status).toBe(401);
    expect((await server.call('DELETE /worker/v1/workers/w', { token: WORKER_TOKEN })).status).toBe(204);
  });

  it('refuses a route that does not declare its callers, even to the admin', async () => {
    expect((await server.call('GET /v1/undeclared')).body.code).toBe('forbidden');
  });

  it('checks the token before it reads the body', async () => {
    expect((await server.call('POST /v1/stacks', { token: null, body: '{', headers: JSON_TYPE })).status).toBe(401);
  });

  it.each(['/healthz', '/readyz', '/openapi.json', '/.well-known/jwks.json'])('opens %s to all', async (path) => {
    expect((await server.call(`GET ${path}`, { token: null })).status).toBe(200);
  });
});

describe('problems', () => {
  it.each([
    ['an unknown route', 'GET /v1/nothing', {}, 'not_found', 'no route GET /v1/nothing'],
    ['a malformed URL', 'GET /v1/stacks/%E0%A4%A', {}, 'invalid_request', 'malformed'],
    ['a NUL in the path', 'GET /v1/stacks/a%00b', {}, 'invalid_request', 'NUL'],
    ['a bad query', 'GET /v1/stacks?limit=0', {}, 'invalid_request', 'limit: '],
    ['a missing body', 'POST /v1/stacks', {}, 'invalid_request', 'name: '],
    ['an unknown field', 'POST /v1/stacks', { json: { name: 'a', poll: 'b' } }, 'invalid_request', '"poll"'],
    ['malformed JSON', 'POST /v1/stacks', { body: '{"a": hunter2', headers: JSON_TYPE }, 'invalid_request', 'JSON'],
    ['plain text', 'POST /v1/stacks', { body: 'name=a' }, 'unsupported_media_type', 'application/json'],
    ['a large body', 'POST /v1/stacks', { json: 'x'.repeat(2 ** 21) }, 'too_large', '2 MiB'],
    [
      'JSON for an archive',
      'PUT /worker/v1/probe/plan',
      { json: {}, token: WORKER_TOKEN },
      'unsupported_media_type',
      'application/zip',
    ],
  ])('answers %s with a problem document', async (_, route, options, code, detail) => {
    const { status, headers, body } = await server.call(route, options);
    expect(headers.get('content-type')).toContain('application/problem+json');
    expect(Problem.parse(body)).toMatchObject({ status, code, detail: expect.stringContaining(detail) });
    expect(body.detail).not.toContain('hunter2');
  });

  it('keeps the cause of an internal error out of the answer', async () => {
    onWork(() => Promise.reject(new Error('hunter2')));
    const { body } = await server.call('POST /v1/work');
    expect(body.code).toBe('internal');
    expect(JSON.stringify(body)).not.toContain('hunter2');
  });
});

describe('bodies', () => {
  it('takes a large body from a worker', async () => {
    const options = {
      token: WORKER_TOKEN,
      body: new Uint8Array(2 ** 23),
      headers: { 'content-type': 'application/zip' },
    };
    expect((await server.call('PUT /worker/v1/probe/plan', options)).body).toEqual({ length: 2 ** 23 });
  });

  it('keeps every key of a JSON body, and ignores a byte-order mark', async () => {
    const text = '{"__proto__":"string","constructor":{"prototype":"bool"}}';
    const { body } = await server.call('POST /worker/v1/echo', {
      token: WORKER_TOKEN,
      body: `\uFEFF${text}`,
      headers: JSON_TYPE,
    });
    expect(body.text).toBe(text);
  });
});

describe('Idempotency-Key', () => {
  const keyed = (key: string, json: unknown = {}) => ({ json, headers: { 'idempotency-key': key } });

  it('does the work once for many repeats at the same time on two servers', async () => {
    const { open, opened } = gate();
    const work = onWork(async () => ({ stacks: await opened.then(() => server.db.stack.count()), id: Math.random() }));
    const calls = Array.from({ length: 40 }, (_, n) => (n % 2 ? server : twin).call('POST /v1/work', keyed('many')));
    await expect.poll(() => work.mock.calls.length).toBe(1);
    open();
    const answers = (await Promise.all(calls)).map(({ status, body }) => [status, body]);
    expect(answers).toEqual(answers.map(() => [201, answers[0]![1]]));
    expect(work).toHaveBeenCalledOnce();
  });

  it('repeats the answer to a creating call, and refuses another request with its key', async () => {
    const first = await server.call('POST /v1/stacks', keyed('create', { name: 'one' }));
    const repeat = await twin.call('POST /v1/stacks', keyed('create', { name: 'one' }));
    expect([repeat.status, repeat.body]).toEqual([201, first.body]);
    const other = await server.call('POST /v1/stacks', keyed('create', { name: 'two' }));
    expect(other.body.code).toBe('idempotency_conflict');
  });

  it('lets a request that failed be tried again', async () => {
    onWork(() => Promise.resolve({ done: true })).mockRejectedValueOnce(new Error('Once'));
    expect((await server.call('POST /v1/work', keyed('retry'))).status).toBe(500);
    expect((await server.call('POST /v1/work', keyed('retry'))).body).toEqual({ done: true });
  });

  it('takes over from a server that died at the work', async () => {
    const work = onWork(() => Promise.resolve({ done: true }));
    await server.db.idempotentRequest.deleteMany();
    await server.call('POST /v1/work', keyed('orphan'));
    await server.db.idempotentRequest.updateMany({ data: { answer: null, leaseEndsAt: new Date(0) } });
    expect((await twin.call('POST /v1/work', keyed('orphan'))).body).toEqual({ done: true });
    expect(work).toHaveBeenCalledTimes(2);
  });

  it('forgets a key after a day', async () => {
    await server.call('POST /v1/stacks', keyed('old', { name: 'yesterday' }));
    await server.db.idempotentRequest.updateMany({ data: { createdAt: new Date(Date.now() - 25 * 3600_000) } });
    expect((await server.call('POST /v1/stacks', keyed('old', { name: 'today' }))).status).toBe(201);
  });
});

describe('OpenAPI', () => {
  it('describes the public routes from the contracts, and none for workers', async () => {
    const { paths, components } = (await server.call('GET /openapi.json')).body;
    const { requestBody, responses, security } = paths['/v1/stacks'].post;
    expect(requestBody.content['application/json'].schema).toEqual({ $ref: '#/components/schemas/CreateStack' });
    expect(responses[201].content['application/json'].schema).toEqual({ $ref: '#/components/schemas/Stack' });
    expect(components.schemas.CreateStack).toMatchObject({ required: ['name'], additionalProperties: false });
    expect(components.schemas.Stack.properties).toHaveProperty('applyPool');
    expect(components.schemas.Stack).not.toHaveProperty('additionalProperties');
    expect(responses.default.content).toHaveProperty(['application/problem+json']);
    expect(components.schemas.Problem.properties).toHaveProperty('code');
    expect(security).toEqual([{ bearer: [] }]);
    expect(Object.keys(paths).filter((path) => path.startsWith('/worker'))).toEqual([]);
  });

  it('is valid, and names the schema of every JSON body that has fields', async () => {
    const document = (await server.call('GET /openapi.json')).body;
    const operations = Object.values<any>(document.paths).flatMap((path) => Object.values<any>(path));
    const unnamed = operations.filter(({ requestBody, responses }) =>
      [requestBody, ...Object.values(responses)].some((body) => body?.content?.['application/json']?.schema.properties),
    );
    expect(unnamed.map(({ operationId }) => operationId)).toEqual([]);
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
    expect(await validate(document)).toEqual({ valid: true, warnings: [], specification: 'OpenAPI' });
  });

  it('describes every parameter of every path', async () => {
    const { paths } = (await server.call('GET /openapi.json')).body;
    for (const [path, operations] of Object.entries<Record<string, any>>(paths)) {
      for (const { parameters } of Object.values(operations)) {
        const described = parameters.filter((p: any) => p.in === 'path').map((p: any) => `{${p.name}}`);
        expect(new Set(described), path).toEqual(new Set(path.match(/\{\w+\}/g)));
      }
    }
  });
});

describe('closing', () => {
  it('cuts an event stream and lets a request in progress finish', async () => {
    const closing = await servers.start(server.settings, ProbeModule);
    const { open, opened } = gate();
    const work = onWork(() => opened.then(() => ({ done: true })), [closing]);
    const stream = await fetch(`${closing.url}/v1/endless`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    const request = closing.call('POST /v1/work');
    await expect.poll(() => work.mock.calls.length).toBe(1);

    const closed = closing.close();
    await stream.text().catch(() => {});
    open();
    expect((await request).body).toEqual({ done: true });
    await closed;
  });
});
