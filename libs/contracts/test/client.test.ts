import { describe, expect, it } from 'vitest';
import { ConnectionError, ProblemError, StackdClient } from '#contracts';
import { page, scriptedApi, sse } from '../../../test/support/scripted-api.js';

const stack = (name: string) => ({
  id: `stack-${name}`,
  name,
  project: 'default',
  engine: null,
  pool: 'default',
  applyPool: null,
  driftInterval: null,
  componentInSubject: false,
  separateApprover: false,
  changedOnly: false,
  readers: [],
  origin: null,
  createdAt: '2026-01-01T00:00:00Z',
});
const status = (status: string) => ({ type: 'run', status, round: 1, reason: null });

async function setUp(routes: Parameters<typeof scriptedApi>[0], prefix = '') {
  const api = await scriptedApi(routes);
  return { api, client: new StackdClient({ url: api.url + prefix, token: 'secret' }) };
}

async function all<Item>(items: AsyncIterable<Item>) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

describe('calls', () => {
  it('follows cursors to the last page, under the path of the base URL', async () => {
    const { api, client } = await setUp(
      { 'GET /infra/v1/stacks': ({ query }) => (query['cursor'] ? page([stack('b')]) : page([stack('a')], 'x&y')) },
      '/infra/',
    );
    expect(await all(client.stacks())).toEqual([stack('a'), stack('b')]);
    expect(api.calls('GET /infra/v1/stacks')[1]).toMatchObject({
      query: { cursor: 'x&y' },
      headers: { authorization: 'Bearer secret' },
    });
  });

  it('keeps names as text in paths and queries', async () => {
    const { client } = await setUp({
      'GET /v1/stacks/a%2Fb%3F/deployments/%E6%9D%B1/state': ({ query }) => query['component'],
    });
    const component = 'component.a["x&y=#+"]';
    expect(await client.state({ stack: 'a/b?', deployment: '東' }, { component })).toBe(component);
  });

  it('refuses a name that would lead to another route', async () => {
    const { client } = await setUp({});
    await expect(client.unsetVariable({ set: 's', category: 'env', key: '..' })).rejects.toThrow('is not a name');
  });

  it('throws a problem document as a ProblemError, without asking again', async () => {
    const diagnostics = [{ severity: 'error' as const, summary: 'Cycle', detail: '' }];
    const { api, client } = await setUp({
      'POST /v1/stacks/a/configurations': () => {
        throw new ProblemError('invalid_configuration', 'It has errors.', diagnostics);
      },
    });
    const error = await client.upload('a', { archive: Uint8Array.of(1), directory: 'x' }).catch((error) => error);
    expect(error).toBeInstanceOf(ProblemError);
    expect(error).toMatchObject({ code: 'invalid_configuration', message: 'It has errors.', diagnostics });
    expect(api.calls('POST /v1/stacks/a/configurations')).toHaveLength(1);
  });

  it('repeats a creating call under one key after a lost connection, a 5xx and a broken reply', async () => {
    let attempt = 0;
    const { api, client } = await setUp({
      'POST /v1/stacks': (_request, response) => {
        attempt++;
        if (attempt === 1) return void response.destroy();
        if (attempt === 2) return void response.writeHead(502).end('<html>');
        if (attempt === 3) return void response.write('{"id', () => response.destroy());
        return stack('a');
      },
    });
    expect(await client.createStack({ name: 'a' })).toEqual(stack('a'));
    await client.createStack({ name: 'a' });
    const keys = api.calls('POST /v1/stacks').map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual([expect.any(String), keys[0], keys[0], keys[0], expect.any(String)]);
    expect(keys[4]).not.toBe(keys[0]);
  });

  it('gives up on a server that never answered, and names the cause', async () => {
    const { api, client } = await setUp({});
    await api.stop();
    const error = await client.stack('a').catch((error) => error);
    expect(error).toBeInstanceOf(ConnectionError);
    expect(error.message).toContain('ECONNREFUSED');
  });

  it('says when the other side is not stackd', async () => {
    const { client } = await setUp({ 'GET /v1/stacks/a': () => '<html>' });
    await expect(client.stack('a')).rejects.toThrow('not what this release of stackd expects');
  });
});

describe('events', () => {
  it('gives each event once across a restart of the server', async () => {
    const { api, client } = await setUp({
      'GET /v1/runs/r/events': ({ headers }, response) => {
        if (headers['last-event-id'] === '1') response.write(sse(2, status('planned')));
        else response.write(`: alive\n\n${sse(1, status('planning'))}id: 2\ndata: {"type"`);
      },
    });
    const seen = [];
    for await (const event of client.events('r')) {
      if (seen.push(event) > 1) continue;
      await api.stop();
      setTimeout(() => void api.start(), 500);
    }
    expect(seen).toEqual([status('planning'), status('planned')]);
  });

  it('ends with the reason of an abort', async () => {
    const api = await scriptedApi({
      'GET /v1/runs/r/events': (_request, response) => void response.write(sse(1, status('planning'))),
    });
    const controller = new AbortController();
    const client = new StackdClient({ url: api.url, token: 'secret', signal: controller.signal });
    const following = async () => {
      for await (const _event of client.events('r')) controller.abort(new Error('Enough'));
    };
    await expect(following()).rejects.toThrow('Enough');
  });
});
