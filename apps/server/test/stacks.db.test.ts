import { symlinkSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { readArchive, Spool } from '#sources';
import { writeStackFiles } from '../../../test/support/stack-files.js';
import { ArchiveStore } from '../src/domains/stacks/archive-store.js';
import { ConfigurationStore } from '../src/domains/stacks/configuration-store.js';
import { useServers, type TestServer } from './support/server.js';
import { component, gitRepository, pack, packFolder, stackUsing, upload, VALID } from './support/uploads.js';

const servers = useServers();
let server: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings({ sources: { allowLocalGit: true } }));
  await createStack({ name: 'shop' });
});

const createStack = (json: object) => server.call('POST /v1/stacks', { json });
const send = (body: Uint8Array, query = '', stack = 'shop') => upload(server, stack, body, query);

describe('stacks', () => {
  it('start with defaults, and change only in what a patch names', async () => {
    const created = await createStack({ name: 'réseau', engine: 'opentofu' });
    expect(created).toMatchObject({ status: 201, body: { project: 'default', pool: 'default', applyPool: null } });
    await server.call('PATCH /v1/stacks/réseau', { json: { engine: null, applyPool: 'prod' } });
    expect((await server.call('GET /v1/stacks/réseau')).body).toEqual({
      ...created.body,
      engine: null,
      applyPool: 'prod',
    });
  });

  it('are created once by simultaneous requests', async () => {
    const answers = await Promise.all([1, 2, 3].map(() => createStack({ name: 'raced' })));
    expect(answers.map(({ body }) => body.code ?? 'created').sort((a, b) => a.localeCompare(b))).toEqual([
      'already_exists',
      'already_exists',
      'created',
    ]);
  });

  it("refuse a name that would change the meaning of a token's subject", async () => {
    expect((await createStack({ name: 'a:deployment:prod' })).body.code).toBe('invalid_request');
    for (const project of ['*', 'a:b', 'a/b', ' a', 'a ', 'a\tb']) {
      expect((await createStack({ name: 'a', project })).body.code).toBe('invalid_request');
    }
  });

  it('are not found under an unknown name', async () => {
    expect((await server.call('PATCH /v1/stacks/nothing', { json: {} })).body.code).toBe('not_found');
    expect((await send(await pack(VALID), '', 'nothing')).body.code).toBe('not_found');
  });

  it('are listed in pages, oldest first', async () => {
    for (const name of ['z', 'y', 'x']) await createStack({ name });
    const all = (await server.call('GET /v1/stacks')).body.items;
    expect(all.slice(-3).map(({ name }: any) => name)).toEqual(['z', 'y', 'x']);

    const first = (await server.call(`GET /v1/stacks?limit=${all.length - 2}`)).body;
    const last = (await server.call(`GET /v1/stacks?limit=2&cursor=${first.nextCursor}`)).body;
    expect([...first.items, ...last.items]).toEqual(all);
    expect(last.nextCursor).toBeNull();
  });
});

describe('an upload', () => {
  it('is stored sealed, and opens with its folder and the modules above it', async () => {
    const archive = await pack({ 'my stack/main.tfcomponent.hcl': component('../app'), 'app/main.tf': '' });
    const { status, body } = await send(archive, '?directory=./my%20stack/');
    expect([status, body.diagnostics]).toMatchObject([201, [{ severity: 'warning', summary: 'No deployments' }]]);
    expect((await server.call(`GET /v1/stacks/shop/configurations/${body.id}`)).body).toEqual(body);

    const { stackDirectory, configuration, archiveId } = await server.app.get(ConfigurationStore).load(body.id);
    expect(stackDirectory).toBe('my stack');
    expect(configuration.root.components.get('app')?.module).toBeDefined();
    expect(await buffer(await server.app.get(ArchiveStore).open(archiveId))).toEqual(archive);
    const row = await server.db.archiveChunk.findFirstOrThrow({ where: { archiveId } });
    expect(Buffer.from(row.content).includes(archive.subarray(0, 32))).toBe(false);
  });

  it('names its deployments, and belongs to its stack alone', async () => {
    const { body } = await send(await pack(VALID));
    expect(body).toMatchObject({ stack: 'shop', deployments: ['dev', 'prod'], diagnostics: [] });
    await createStack({ name: 'other' });
    expect((await server.call(`GET /v1/stacks/other/configurations/${body.id}`)).status).toBe(404);
  });

  it('with errors is refused with their places, and nothing is stored', async () => {
    const archives = await server.db.archive.count();
    expect((await send(await pack(stackUsing('./missing')))).body).toMatchObject({
      status: 422,
      code: 'invalid_configuration',
      diagnostics: [{ severity: 'error', range: { filename: 'main.tfcomponent.hcl', start: { line: 2 } } }],
    });
    expect(await server.db.archive.count()).toBe(archives);
  });

  it.each([
    ['?directory=a/../..', 'invalid_request'],
    ['?directory=/app', 'invalid_request'],
    ['?directory=missing', 'invalid_archive'],
  ])('with %s is refused', async (query, code) => {
    expect((await send(await pack(VALID), query)).body.code).toBe(code);
  });

  it('that is no archive, or is cut short, is refused', async () => {
    for (const bytes of [Buffer.from('text'), Buffer.alloc(0), (await pack(VALID)).subarray(0, 60)]) {
      expect((await send(bytes)).body.code).toBe('invalid_archive');
    }
  });

  it('is read through links to files of any name', async () => {
    const folder = await writeStackFiles({ ...stackUsing('./app'), 'app/template': 'variable "required" {}\n' });
    symlinkSync('template', `${folder}/app/main.tf`);
    expect(JSON.stringify((await send(await packFolder(folder))).body.diagnostics)).toContain('required');
  });

  it('may hold a module file too large to parse, but is refused by its name if it uses it', async () => {
    const huge = Buffer.alloc(33 * 2 ** 20, '#');
    expect((await send(await pack({ ...VALID, 'unused/huge.tf': huge }))).status).toBe(201);
    expect((await send(await pack({ ...VALID, 'app/huge.tf': huge }))).body).toMatchObject({
      code: 'too_large',
      detail: expect.stringContaining('"app/huge.tf" (33 MiB)'),
    });
  });

  it("is warned of a subject that the stack's names make too long", async () => {
    const name = 'n'.repeat(80);
    await createStack({ name });
    const archive = await pack({
      'providers.tfcomponent.hcl': 'required_providers {\n  google = { source = "hashicorp/google" }\n}\n',
      'main.tfcomponent.hcl': 'variable "token" {\n  type = string\n  ephemeral = true\n}\n',
      'main.tfdeploy.hcl':
        'identity_token "a" { audience = ["a"] }\ndeployment "dev" { inputs = { token = identity_token.a.jwt } }\n',
    });
    expect((await send(archive, '', name)).body.diagnostics).toMatchObject([
      { summary: expect.stringContaining('subject') },
    ]);
  });
});

describe('remote sources', () => {
  it('are fetched with those that they name, and outlive their repositories', async () => {
    const inner = await gitRepository({ 'main.tf': '# inner\n' });
    const outer = await gitRepository({ 'app/main.tf': `module "inner" {\n  source = "${inner.address}"\n}\n` });
    const { body } = await send(await pack(stackUsing(`${outer.address}//app`)));
    expect(body.diagnostics).toEqual([]);
    await Promise.all([inner.remove(), outer.remove()]);

    const { configuration } = await server.app.get(ConfigurationStore).load(body.id);
    expect([...configuration.texts.values()]).toContain('# inner\n');
    const { folder } = configuration.root.components.get('app')!.module!;
    const frozen = await readArchive(await server.app.get(ArchiveStore).open(folder.package!.id));
    expect(frozen.tree(folder.path).list('.')).toEqual(['main.tf']);
  });

  it('that are folders of one repository share an archive', async () => {
    const { address } = await gitRepository({ 'a/main.tf': '', 'b/main.tf': '' });
    const blocks = ['a', 'b'].map((name) => `component "${name}" {\n  source = "${address}//${name}"\n}\n`);
    const { body } = await send(await pack({ 'main.tfcomponent.hcl': blocks.join('') }));
    const { components } = (await server.app.get(ConfigurationStore).load(body.id)).configuration.root;
    const [a, b] = [...components.values()].map(({ module }) => module!.folder);
    expect([a!.path, b!.path, a!.package!.id]).toEqual(['a', 'b', b!.package!.id]);
  });

  it('that cannot be fetched are errors at the place that names them', async () => {
    const gone = await gitRepository({ 'main.tf': '' });
    await gone.remove();
    expect((await send(await pack(stackUsing(gone.address)))).body.diagnostics).toMatchObject([
      { summary: 'Cannot fetch source', detail: expect.stringContaining('repository'), range: { start: { line: 2 } } },
    ]);
  });
});

describe('a stored configuration', () => {
  it('is loaded once for all who ask', async () => {
    const { id } = (await send(await pack(VALID))).body;
    const store = server.app.get(ConfigurationStore);
    const [one, other] = await Promise.all([store.load(id), store.load(id)]);
    expect(one).toBe(other);
    expect(await store.load(id)).toBe(one);
    await expect(store.load('config-unknown')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('opens even if validation now finds an error in it', async () => {
    const { id } = (await send(await pack(VALID))).body;
    const { stackId } = await server.db.configuration.findUniqueOrThrow({ where: { id } });
    const invalid = await pack({ ...VALID, 'app/main.tf': 'variable "required" {}\n' });
    expect((await send(invalid)).status).toBe(422);
    const archiveId = await server.app.get(ArchiveStore).write(server.db, stackId, await Spool.of(invalid), 'old');
    await server.db.configuration.update({ where: { id }, data: { archiveId } });

    const { configuration, warnings } = await server.app.get(ConfigurationStore).load(id);
    expect([[...configuration.root.components.keys()], warnings]).toEqual([['app'], []]);
  });
});
