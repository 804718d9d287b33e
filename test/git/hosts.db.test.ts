import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { followingOn, IDLE, moduleWith } from './support/followed-stack.js';
import { githubApp, newPrivateKey } from './support/github-app.js';
import { gitlab } from './support/gitlab.js';
import { startStandIn } from './support/stand-in.js';

const here = useInProcess();
const follow = followingOn(() => here.servers);

describe('on GitLab', () => {
  async function followed() {
    const all = await follow(gitlab, IDLE);
    const { host, first, statusOf, client, stack } = all;
    await expect.poll(() => statusOf(first)).toBeDefined();
    return {
      ...all,
      startPipeline: (sha: string, ref: string, source = 'merge_request_event') =>
        host.pipelines.push({ id: host.pipelines.length + 1, sha, ref, source }),
      stateIn: (id: number) => host.statuses.findLast(({ pipeline }) => pipeline === id)?.state,
      problem: async () => (await client.integrations.git(stack.name)).problems[0]?.message,
    };
  }

  it.each(['head', 'merge'])("a status joins the merge request's pipeline for its %s ref", async (kind) => {
    const { host, deliver, startPipeline, stateIn } = await followed();
    const sha = await host.repository.commit({ 'README.md': 'Words' }, 'change');
    const id = startPipeline(
      kind === 'head' ? sha : host.repository.trialMerge('change'),
      `refs/merge-requests/1/${kind}`,
    );
    host.pulls.set(1, { branch: 'change' });
    await deliver({ pullRequest: 1 });
    await expect.poll(() => stateIn(id)).toBe('success');
    expect(host.pipelines).toHaveLength(id);
  });

  it('a status ends in the pipeline where it began, though a newer one has come', async () => {
    const { client, first, statusOf, startPipeline, stateIn } = await followed();
    const began = statusOf(first)!.pipeline!;
    startPipeline(first.sha, 'main', 'push');
    await client.cancel(first.run.id, {});
    await expect.poll(() => stateIn(began)).toBe('canceled');
  });

  it('a new merge request is given time for its diff and its pipeline', async () => {
    const { host, deliver, problem, startPipeline, stateIn } = await followed();
    const sha = await host.repository.commit(moduleWith('proposed'), 'change');
    host.pulls.set(1, { branch: 'change', awaits: 'diff' });
    await deliver({ pullRequest: 1 });
    await expect.poll(problem).toBe('Merge request !1 has no diff yet.');

    host.pulls.get(1)!.awaits = 'pipeline';
    await expect.poll(problem).toBe('Waiting for the pipeline of merge request !1.');
    const id = startPipeline(sha, 'refs/merge-requests/1/head');
    await expect.poll(() => stateIn(id)).toBe('running');
    expect(host.pipelines).toHaveLength(id);
  });
});

describe('a GitHub App', () => {
  const privateKey = newPrivateKey();

  it('fetches and reports with narrowed tokens, also after a key rotation and a revocation', async () => {
    const { dialect, installation } = githubApp(privateKey);
    const { client, host, first, propose, statusOf, commentsOn } = await follow(dialect, IDLE);
    await expect.poll(() => statusOf(first)?.state).toBe('pending');
    const sealedKey = async () =>
      (await here.server.db.gitConnection.findFirstOrThrow({ where: { repository: host.url } })).privateKey!;
    const before = await sealedKey();
    expect(Buffer.from(before).toString()).not.toContain('PRIVATE KEY');
    await client.keys.rotateEncryption();
    expect((await client.keys.reseal()).remaining).toBe(0);
    expect(await sealedKey()).not.toEqual(before);
    installation.tokens.clear();

    // The answer is lost, so the app has to find its own comment.
    host.intercept = (route, reply) => (/^POST .*comments$/.test(route) ? { status: 502 } : reply);
    expect((await propose(1, moduleWith('proposed'))).outcome).toBe('started');
    await expect.poll(() => host.requests.some(({ route }) => route.startsWith('PATCH '))).toBe(true);
    expect(commentsOn(1)).toHaveLength(1);
    expect([...installation.tokens.values()]).toEqual([
      { repositories: ['infra'], permissions: { contents: 'read', statuses: 'write', pull_requests: 'write' } },
      { repositories: ['infra'], permissions: { contents: 'read' } },
    ]);
  });

  it('is connected by the command line, which names what is wrong and shows the key nowhere', async () => {
    const { id, dialect, installation } = githubApp(privateKey);
    const host = await startStandIn(dialect);
    await host.repository.commit({ 'README.md': '' });
    const connect = async (input: string, kind = 'github') => {
      const args = ['git', 'connect', host.url, '--stack', 'app', '--host', kind, '--app-id', String(id)];
      const { stdout, stderr } = await here.server.cli(args, { input });
      return stdout + stderr;
    };
    expect(await connect('ghp_token\n')).toContain('must be an RSA private key');
    expect(await connect(privateKey, 'gitlab')).toContain('is only for GitHub');
    expect(await connect(newPrivateKey())).toMatch(/401.*Check the app's id and private key/s);
    installation.exists = false;
    expect(await connect(privateKey)).toContain('Install the app on acme/infra');
    installation.exists = true;
    installation.permissions.statuses = 'read';
    expect(await connect(privateKey)).toMatch(/422.*Commit statuses/s);
    installation.permissions.statuses = 'write';
    const output = await connect(`\uFEFF${privateKey.replaceAll('\n', '\r\n')}`);
    expect(output).toContain(`GitHub App ${id}`);

    const { integrations, access } = here.server.client;
    await expect.poll(() => host.statuses).toHaveLength(1);
    const shown = JSON.stringify([
      output,
      await integrations.git('app'),
      await collect(access.audit({})),
      here.server.output(),
    ]);
    expect(shown).toContain(`"appId":${id}`);
    expect(shown).not.toMatch(/PRIVATE KEY|ghs_/);
    await expect(integrations.connectGit('app', { repository: host.url })).rejects.toThrow('either a token or an app');
  });
});
