import { beforeAll, describe, expect, it } from 'vitest';
import { Variables } from '../src/domains/variable-sets/variables.js';
import { useServers, type TestServer } from './support/server.js';

const servers = useServers();
let server: TestServer;
beforeAll(async () => {
  server = await servers.start(await servers.newSettings());
});

const create = (json: object) => server.call('POST /v1/variable-sets', { json: { readers: ['shop'], ...json } });
const put = (set: string, variable: string, json: object) =>
  server.call(`PUT /v1/variable-sets/${encodeURIComponent(set)}/variables/${variable}`, { json });

async function read(set: { id: string } | { name: string }, category: 'terraform' | 'env' = 'terraform') {
  const values = await server.app
    .get(Variables)
    .read(server.db, { variableSet: set, category }, { stack: 'shop', deployment: 'dev', forApply: false });
  if (typeof values === 'string') throw new Error(values);
  return values && Object.fromEntries([...values].map(([key, value]) => [key, value.reveal()]));
}

describe('variable sets', () => {
  it('keep the newest value of each category and key, for a run to read by id or name', async () => {
    await create({ name: 'clés / prod', id: 'varset-AbC123' });
    await put('clés / prod', 'terraform/key', { value: 'first' });
    await put('varset-AbC123', 'terraform/key', { value: 'a\0${b}\r\n' });
    await put('varset-AbC123', 'env/key', { value: '' });
    expect(await read({ id: 'varset-AbC123' })).toEqual({ key: { kind: 'string', value: 'a\0${b}\r\n' } });
    expect(await read({ name: 'clés / prod' }, 'env')).toEqual({ key: { kind: 'string', value: '' } });
    expect(await read({ name: 'unheard of' })).toBeUndefined();
  });

  it('show a value in no answer and in no row', async () => {
    await create({ name: 'secret' });
    const answers = [
      await put('secret', 'env/PASSWORD', { value: 'hunter2' }),
      await server.call('GET /v1/variable-sets'),
      await server.call('GET /v1/variable-sets/secret'),
    ];
    expect(answers[2]!.body.variables).toEqual([
      { key: 'PASSWORD', hasApplyValue: false, category: 'env', updatedAt: expect.any(String) },
    ]);
    expect(JSON.stringify(answers)).not.toContain('hunter2');
    const row = await server.db.variable.findFirstOrThrow({ where: { key: 'PASSWORD' } });
    expect(Buffer.from(row.value).includes('hunter2')).toBe(false);
  });

  it('take a constant in HCL, with exact numbers', async () => {
    await create({ name: 'typed' });
    await put('typed', 'terraform/sizes', { value: '[\r\n  9007199254740993,\r\n]\r\n', hcl: true });
    expect(await read({ name: 'typed' })).toEqual({
      sizes: { kind: 'tuple', items: [{ kind: 'number', value: '9007199254740993' }] },
    });
  });

  it.each([
    ['terraform/a', { value: 'file("hunter2")', hcl: true }],
    ['terraform/a', { value: '["hunter2"', hcl: true }],
    ['env/a', { value: '["hunter2"]', hcl: true }],
    ['terraform/not.a.name', { value: 'hunter2' }],
    ['shell/a', { value: 'hunter2' }],
  ])('refuse %s = %j without quoting the value', async (variable, json) => {
    await create({ name: 'refusing' });
    const { body } = await put('refusing', variable, json);
    expect(body.code).toBe('invalid_request');
    expect(body.detail).not.toContain('hunter2');
  });

  it('refuse a name or an id that is taken', async () => {
    const { id } = (await create({ name: 'taken' })).body;
    expect((await create({ name: 'taken' })).body.code).toBe('already_exists');
    expect((await create({ name: 'free', id })).body.code).toBe('already_exists');
  });

  it('lose a deleted variable, and go with all their variables', async () => {
    const { id } = (await create({ name: 'brief' })).body;
    await put(id, 'terraform/a', { value: '1' });
    await put(id, 'terraform/b', { value: '2' });
    expect((await server.call('DELETE /v1/variable-sets/brief/variables/terraform/a')).status).toBe(204);
    expect((await server.call('DELETE /v1/variable-sets/brief/variables/terraform/a')).status).toBe(404);
    expect(Object.keys((await read({ id }))!)).toEqual(['b']);

    expect((await server.call('DELETE /v1/variable-sets/brief')).status).toBe(204);
    expect((await server.call('GET /v1/variable-sets/brief')).status).toBe(404);
    expect(await server.db.variable.count({ where: { setId: id } })).toBe(0);
  });
});
