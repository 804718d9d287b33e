import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { StackdClient } from '#contracts';
import { readArchive } from '#sources';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { stackd } from '../../cli/test/support/command-line.js';
import { Sealer } from '../src/platform/sealing/sealer.js';
import { Retention } from '../src/features/retention/retention.js';
import { lockArchives } from '../src/domains/stacks/archive-store.js';
import { pinConfigurations } from '../src/domains/stacks/removed.js';
import { ADMIN_TOKEN, useServers, type TestServer } from './support/server.js';
import { gitRepository, pack, stackUsing, upload, VALID } from './support/uploads.js';
import { LOCK_WAITERS } from '../../../test/support/postgres.js';

const LONG_AGO = new Date('2020-01-01');
const servers = useServers();
let server: TestServer;
let client: StackdClient;
let stacks = 0;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings({ sources: { allowLocalGit: true } }));
  client = new StackdClient({ url: server.url, token: ADMIN_TOKEN });
});

async function newStack() {
  const { db } = server;
  const { id: stackId, name } = await client.createStack({ name: `stack-${++stacks}` });
  const deploymentId = `${name}-dev`;
  await db.deployment.create({ data: { id: deploymentId, stackId, name: 'dev' } });
  const send = async (archive: Uint8Array): Promise<string> => (await upload(server, name, archive)).body.id;
  return {
    stackId,
    name,
    deploymentId,
    send,
    add: async (files: object = { ...VALID, mark: randomBytes(8) }) => send(await pack(files as any)),
    archives: () => db.archive.count({ where: { stackId } }),
    download: async (id: string, source?: string) =>
      Buffer.from(await client.configurations.download({ stack: name, id }, source)),
    setDeployment: (data: object) => db.deployment.update({ where: { id: deploymentId }, data }),
    age: () => db.configuration.updateMany({ where: { stackId }, data: { createdAt: LONG_AGO } }),
    listed: async () =>
      (await server.call(`GET /v1/stacks/${name}/configurations`)).body.items.map(({ id }: any) => id),
    /** The scheduler leaves a run alone that has ended or awaits approval. */
    async run(configurationId: string, finishedAt: Date | null) {
      const status = finishedAt ? 'planned' : 'awaiting_approval';
      const fixed = { stackId, deploymentId, kind: 'plan', origin: 'request', destroy: false, autoApprove: false };
      const data = { id: `run-of-${configurationId}`, configurationId, status, finishedAt, ...fixed };
      return (await db.run.create({ data })).id;
    },
  };
}

const sweep = () => server.app.get(Retention).sweep();
const large = () => pack({ ...VALID, noise: randomBytes(2.5 * 2 ** 20) });

describe('an archive', () => {
  it('is stored once for each stack, however many upload it at once, and so are its remote sources', async () => {
    const [stack, other] = [await newStack(), await newStack()];
    const { address } = await gitRepository({ 'main.tf': '' });
    const archive = await pack(stackUsing(address));
    const ids = await Promise.all([1, 2, 3].map(() => stack.send(archive)));
    expect([new Set(ids).size, await stack.archives()]).toEqual([3, 2]);

    await stack.add({ ...stackUsing(address), 'README.md': 'Another upload' });
    await other.send(archive);
    expect([await stack.archives(), await other.archives()]).toEqual([3, 2]);

    const digest = createHash('sha256').update(archive).digest();
    const stored = await server.db.$queryRaw`SELECT a::text, encode(digest, 'escape') FROM "Archive" a`;
    expect(JSON.stringify(stored)).not.toContain(digest.toString('hex'));
  });

  it('is not taken for another of the same size', async () => {
    const stack = await newStack();
    const one = await pack(VALID);
    // The fifth byte is part of a time stamp.
    const other = Buffer.from(one).fill(1, 4, 5);
    await stack.send(one);
    expect(await stack.download(await stack.send(other))).toEqual(other);
  });

  it('comes back whole, and is still stored once, after the encryption key was rotated', async () => {
    const [stack, archive] = [await newStack(), await large()];
    const id = await stack.send(archive);
    await client.keys.rotateEncryption();
    expect((await client.keys.reseal()).remaining).toBe(0);
    expect((await stack.download(id)).equals(archive)).toBe(true);
    await stack.send(archive);
    expect(await stack.archives()).toBe(1);
  });

  it('that release 0.1.0 stored opens whole, on two servers at once', async () => {
    const [stack, archive] = [await newStack(), await large()];
    const id = await stack.add();
    const content = server.app.get(Sealer).sealAt('Archive.content:archive-old', archive);
    await server.db.archive.create({ data: { id: 'archive-old', stackId: stack.stackId, content } });
    await server.db.configuration.update({ where: { id }, data: { archiveId: 'archive-old' } });

    const twin = await servers.start(server.settings);
    const [bytes, loaded] = await Promise.all([
      stack.download(id),
      twin.call(`GET /v1/stacks/${stack.name}/configurations/${id}`),
    ]);
    await twin.close();
    expect([bytes.equals(archive), loaded.status]).toEqual([true, 200]);
    expect((await stack.download(id)).equals(archive)).toBe(true);
  });
});

describe('retention', () => {
  it('removes only the configurations that nothing needs, and the archives that only they had', async () => {
    const { db } = server;
    const stack = await newStack();
    const [shared, own] = [await gitRepository({ 'main.tf': '' }), await gitRepository({ 'main.tf': '' })];
    await stack.add(stackUsing(own.address));
    await stack.add({ ...stackUsing(shared.address), mark: '' });
    await stack.run(await stack.add(), LONG_AGO);

    const kept = [await stack.add(stackUsing(shared.address))];
    while (kept.length < 6) kept.push(await stack.add());
    const [applied, attempted, waiting, lately, held] = kept as [string, string, string, string, string];
    await stack.setDeployment({ configurationId: applied, attemptedConfigurationId: attempted });
    await stack.run(waiting, null);
    await stack.run(lately, new Date());
    const [runId, none] = [await stack.run(held, LONG_AGO), Buffer.alloc(0)];
    const hold = { id: 'hold', runId, deploymentId: stack.deploymentId, component: 'component.app' };
    await db.hold.create({ data: { ...hold, mayBeRunning: false, atRisk: none } });
    await db.round.create({ data: { runId, number: 1, plan: none, schedule: none } });

    // The last of `kept` is the newest that "state push" may take.
    const [old, recent] = [await stack.add(), await stack.add()];
    await stack.age();
    await db.configuration.update({ where: { id: old }, data: { speculative: true } });
    await db.configuration.update({ where: { id: recent }, data: { speculative: true, createdAt: new Date() } });

    await sweep();
    expect(await stack.listed()).toEqual([...kept, recent].reverse());
    expect(await stack.archives()).toBe(kept.length + 2);
    expect(await db.round.count({ where: { runId } })).toBe(1);
    for (const id of kept) expect((await client.configurations.get({ stack: stack.name, id })).diagnostics).toEqual([]);
  });

  it('leaves a clear answer for what it removed, even from a server that has it in memory', async () => {
    const stack = await newStack();
    const archive = await pack(VALID);
    const id = await stack.send(archive);
    const path = `/v1/stacks/${stack.name}/configurations/${id}`;
    await server.call(`GET ${path}`);
    await stack.add();
    await stack.age();
    await sweep();

    const gone = { status: 410, code: 'configuration_removed', detail: expect.stringContaining('upload them again') };
    for (const rest of ['', '/archive', '/diff?deployment=dev']) {
      expect((await server.call(`GET ${path}${rest}`)).body).toMatchObject(gone);
    }
    expect(await stack.download(await stack.send(archive))).toEqual(archive);
  });

  it('passes over a configuration whose run is just starting', async () => {
    const stack = await newStack();
    const [id, newest] = [await stack.add(), await stack.add()];
    await stack.age();
    await server.db.$transaction(async (tx) => {
      await pinConfigurations(tx, [id]);
      await sweep();
    });
    expect(await stack.listed()).toEqual([newest, id]);
  });

  it('leaves the archive of an upload that comes at the same moment', async () => {
    const stack = await newStack();
    const archive = await pack(VALID);
    await stack.send(archive);
    await stack.add();
    await stack.age();
    const waiting = () => server.db.$queryRawUnsafe(LOCK_WAITERS);
    const [sending, sweeping] = await server.db.$transaction(async (tx) => {
      await lockArchives(tx, stack.stackId);
      const sent = stack.send(archive);
      await expect.poll(waiting).toHaveLength(1);
      const swept = sweep();
      await expect.poll(waiting).toHaveLength(2);
      return [sent, swept] as const;
    });
    await sweeping;
    expect(await stack.listed()).toEqual([await sending]);
    expect(await stack.download(await sending)).toEqual(archive);
  });
});

describe('an approver', () => {
  const cli = (...args: string[]) =>
    stackd(['configuration', ...args], { env: { STACKD_URL: server.url, STACKD_TOKEN: ADMIN_TOKEN } });

  it("sees what a run's configuration changes, in its files and in its remote sources", async () => {
    const stack = await newStack();
    const { address } = await gitRepository({ 'main.tf': '# one\n' }, { 'main.tf': '# two\n' });
    const base = await stack.add({ ...stackUsing(`${address}?ref=v1`), 'same.txt': 'same' });
    await stack.setDeployment({ configurationId: base });
    const id = await stack.add({
      ...stackUsing(`${address}?ref=v2`),
      'same.txt': 'same',
      'a\u001b[2J': '\u001b[1A\r\n',
    });

    expect((await cli('diff', await stack.run(id, null))).stdout.replaceAll(address, 'REPOSITORY')).toBe(
      [
        `Changes from ${base}, which deployment "dev" last applied, to ${id}:`,
        '',
        '── main.tfcomponent.hcl: changed',
        '@@ -1,3 +1,3 @@',
        ' component "app" {',
        '-  source = "REPOSITORY?ref=v1"',
        '+  source = "REPOSITORY?ref=v2"',
        ' }',
        '',
        '── a\\u001b[2J: added, mode 644',
        '@@ -0,0 +1,1 @@',
        '+\\u001b[1A\\r',
        '',
        '══ Remote source REPOSITORY?ref=v1 → REPOSITORY?ref=v2',
        '',
        '── main.tf: changed',
        '@@ -1,1 +1,1 @@',
        '-# one',
        '+# two',
        '',
      ].join('\n'),
    );
    expect((await cli('diff', base, '--stack', stack.name)).stdout).toContain('No file differs.');
    expect((await cli('diff', base, '--stack', stack.name, '--deployment=prod')).stdout).toContain('+# one');
    expect((await cli('diff', base, '--stack', stack.name, '--deployment=dve')).stderr).toContain('"dve"');
    expect((await cli('list', '--stack', stack.name)).stdout).toMatch(new RegExp(`${id} .*\\n${base} .* dev\\n`));
  });

  it('sees a branch that moved, though no uploaded file changed', async () => {
    const stack = await newStack();
    const repository = await gitRepository({ 'main.tf': '' });
    await stack.setDeployment({ configurationId: await stack.add(stackUsing(repository.address)) });
    await repository.commit({ 'run.sh': 'true\n' });
    const id = await stack.add(stackUsing(repository.address));
    expect(await client.configurations.diff({ stack: stack.name, id }, 'dev')).toMatchObject({
      files: [],
      sources: [{ files: [{ path: 'run.sh', before: null }] }],
      complete: true,
    });
  });

  it('downloads an upload and its own remote sources, and that is audited', async () => {
    const [stack, other] = [await newStack(), await newStack()];
    const { address } = await gitRepository({ 'main.tf': '' });
    const id = await stack.add(stackUsing(address));
    const output = `${temporaryDirectory()}/code.tar.gz`;
    const save = () => cli('download', id, '--stack', stack.name, '--output', output, '--json');
    const [source] = (await save()).json().sources;
    expect(statSync(output)).toMatchObject({ size: (await stack.download(id)).length, mode: 0o100600 });
    expect((await save()).json().diagnostics).toMatchObject([{ summary: `${output} already exists` }]);
    expect((await readArchive(await stack.download(id, source.id))).tree('.').list('.')).toEqual(['main.tf']);

    await expect(other.download(id)).rejects.toMatchObject({ code: 'not_found' });
    await expect(other.download(await other.add(), source.id)).rejects.toMatchObject({ code: 'not_found' });
    await client.configurations.diff({ stack: stack.name, id }, 'dev');
    expect((await server.call(`GET /v1/audit?stack=${stack.name}&limit=2`)).body.items).toMatchObject([
      { action: 'configuration.compared', details: { configuration: id, deployment: 'dev' } },
      { action: 'configuration.downloaded', details: { configuration: id, source: source.id } },
    ]);
  });

  it('is the least that may read files, which may hold secrets', async () => {
    const stack = await newStack();
    const path = `GET /v1/stacks/${stack.name}/configurations/${await stack.add()}`;
    for (const [role, status] of Object.entries({ plan: 403, approve: 200 })) {
      const { token } = (await server.call('POST /v1/tokens', { json: { name: role, role } })).body;
      for (const rest of ['/archive', '/diff?deployment=dev'])
        expect((await server.call(path + rest, { token })).status).toBe(status);
    }
  });
});
