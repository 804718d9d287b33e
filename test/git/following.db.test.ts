import { beforeEach, describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { applied, approve, changesOf, settled } from '../support/stacks.js';
import { APPROVING_RULE, followingOn, IDLE, moduleWith, newSecret, STACK } from './support/followed-stack.js';
import { github } from './support/github.js';
import { gitlab } from './support/gitlab.js';
import { startStandIn } from './support/stand-in.js';

const here = useInProcess({ serverCount: 2 });
const follow = followingOn(() => here.servers);
beforeEach(() => here.startWorker());

const componentNamed = (name: string) => `component "${name}" {
  source    = "../modules/app"
  providers = { terraform = provider.terraform.this }
}`;

describe.each([
  { dialect: github, pending: 'pending', failed: 'failure', cancelled: 'error' },
  { dialect: gitlab, pending: 'running', failed: 'failed', cancelled: 'canceled' },
])('a stack that follows $dialect.name', ({ dialect, pending, failed, cancelled }) => {
  it('applies the newest push once, however late and often deliveries come', async () => {
    const { client, stack, first, push, deliver, commits, statusOf } = await follow(dialect);
    expect((await settled(client, first.run)).status).toBe('awaiting_approval');
    await expect.poll(() => statusOf(first)).toMatchObject({ state: pending, name: `stackd/${stack.name}/apply` });

    const second = await push(moduleWith('second'));
    for (const { sha } of [second, first]) expect(await deliver({ push: 'main', sha })).toEqual([202, 202]);
    const readme = await push({ 'README.md': 'Not part of the stack.' });
    applied(await approve(client, await settled(client, second.run)));

    expect((await commits()).map(({ outcome }) => outcome)).toEqual(['untouched', 'started', 'started']);
    expect((await stack.state('component.app')).resources[0].instances[0].attributes.input).toContain('second');
    const reason = `Superseded by commit ${second.sha.slice(0, 7)}.`;
    expect(await client.run(first.run.id)).toMatchObject({ status: 'cancelled', reason });
    await expect
      .poll(() => [first, second, readme].map((each) => statusOf(each)?.state))
      .toEqual([cancelled, 'success', 'success']);
    expect(statusOf(second)).toMatchObject({
      description: '1 deployment: 1 applied.',
      url: `${here.servers[0]!.url}/runs/${second.run.id}`,
    });
  });

  it('refuses a delivery that is unsigned, wrongly signed or changed', async () => {
    const { client, stack, secret, deliver } = await follow(dialect, IDLE);
    const happening = { pullRequest: 1 };
    const { headers, body } = dialect.delivery(happening, secret);
    const unsigned = Object.fromEntries(Object.entries(headers).filter(([name]) => name.endsWith('-event')));
    for (const delivery of [
      { headers: unsigned, body },
      { headers, body: body.replace('pusher', 'forger') },
      dialect.delivery(happening, newSecret()),
      dialect.delivery({ push: 'main', sha: '' }, newSecret()),
    ])
      expect(await deliver(happening, delivery)).toEqual([401, 401]);
    expect(await deliver({ push: 'other', sha: '' })).toEqual([202, 202]);
    const noted = () => collect(client.access.audit({ stack: stack.name, action: 'git.delivered' }));
    expect(await noted()).toEqual([]);
    await deliver({ push: 'main', sha: '' });
    expect((await noted())[0]).toMatchObject({ actor: `${dialect.name}:pusher` });
  });

  it('plans a fork only if allowed, and drops the plan when the pull request closes', async () => {
    const { client, stack, host, propose, deliver, seen, statusOf } = await follow(dialect, IDLE);
    const before = host.requests.length;
    const refused = await propose(1, moduleWith('fork'), { fork: true });
    expect(refused).toMatchObject({ outcome: 'fork', runIds: [] });
    await expect.poll(() => statusOf(refused)?.state).toBe(failed);
    expect(host.requests.slice(before).filter(({ route }) => route.includes('.git/'))).toEqual([]);

    await client.integrations.updateGit(stack.name, { allowForks: true });
    await client.integrations.rerunGit(stack.name, { pullRequest: 1 });
    const { run } = await seen(refused.sha, 2);
    host.pulls.get(1)!.closed = true;
    await deliver({ pullRequest: 1 });
    expect(await settled(client, run)).toMatchObject({ status: 'cancelled', reason: 'The pull request was closed.' });
  });

  it('reads every page of files and comments, and takes no other user’s comment for its own', async () => {
    const { stack, client, host, propose, commentsOn, statusOf } = await follow(dialect, IDLE);
    const docs = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`docs/${index}.md`, 'Words']));
    const untouched = await propose(1, docs);
    await expect.poll(() => statusOf(untouched)?.state).toBe('success');
    expect([untouched.outcome, host.comments]).toEqual(['untouched', []]);

    const copy = `<!-- stackd ${(await client.stack(stack.name)).id} -->\nNo changes, honestly.`;
    for (let index = 0; index < 120; index++) host.addComment(1, 99, copy);
    // The comment is stored, and the answer that says so is lost.
    host.intercept = (route, reply) => (/^POST .*(comments|notes)$/.test(route) ? { status: 502 } : reply);
    expect((await propose(1, moduleWith('on the second page'))).outcome).toBe('started');
    await expect.poll(() => host.requests.some(({ route }) => /^(PATCH|PUT) /.test(route))).toBe(true);
    expect(commentsOn(1)).toHaveLength(1);
    expect(host.comments.filter(({ body }) => body === copy)).toHaveLength(120);
  });

  it('plans a pull request whose list of files the host has cut short', async () => {
    const { propose } = await follow(dialect, IDLE);
    const cut = await propose(1, { 'generated.json': '{}', ...moduleWith('hidden') }, { diffLimit: 1 });
    expect(cut.outcome).toBe('started');
  });

  it('plans a pull request as merged, again when the branch changes the stack, and reports a conflict', async () => {
    const options = { git: { autoApprove: true } };
    const { client, host, first, push, deliver, seen, statusOf, commentsOn } = await follow(dialect, options);
    applied(await settled(client, first.run));
    const sha = await host.repository.commit(moduleWith('proposed'), 'change');
    const added = await push({ 'shop/added.tfcomponent.hcl': componentNamed('added') });
    applied(await settled(client, added.run));

    host.pulls.set(1, { branch: 'change' });
    await deliver({ pullRequest: 1 });
    const plan = await settled(client, (await seen(sha)).run);
    expect(plan).toMatchObject({ status: 'planned', diagnostics: [] });
    expect(changesOf(plan)).toEqual(['added', 'app'].map((name) => `component.${name} terraform_data.this update`));
    await expect.poll(() => commentsOn(1)[0]).toContain(`Commit ${sha}, merged with \`main\` at ${added.sha}.`);

    const moved = await push({ 'shop/added.tfcomponent.hcl': null });
    expect(await seen(sha, 2)).toMatchObject({ outcome: 'started', baseSha: moved.sha });

    await here.jump(61);
    const rival = await push(moduleWith('rival'));
    expect(await seen(sha, 3)).toMatchObject({ outcome: 'conflict', baseSha: rival.sha, runIds: [] });
    await expect
      .poll(() => statusOf({ sha }))
      .toMatchObject({ state: failed, description: 'Not planned: it has conflicts with the target branch.' });
    expect(commentsOn(1)).toEqual([expect.stringContaining('modules/app/main.tf')]);
  });

  it('sends nothing until a rate limit has passed, and says why it waits', async () => {
    const { client, stack, host, first, deliver, seen, statusOf } = await follow(dialect, IDLE);
    await expect.poll(() => statusOf(first)).toBeDefined();
    const sha = await host.repository.commit(moduleWith('later'));
    const resetAt = (host.limitedUntil = Math.ceil(Date.now() / 1000) + 4);
    await deliver({ push: 'main', sha });
    await expect
      .poll(async () => (await client.integrations.git(stack.name)).problems[0]?.message)
      .toMatch(/rate limit/);
    const before = host.requests.length;
    await deliver({ push: 'main', sha });

    expect((await seen(sha)).outcome).toBe('started');
    expect(host.requests.slice(before).filter(({ at }) => at < resetAt * 1000)).toEqual([]);
  });
});

describe('the runs of a push', () => {
  it('are approved in advance if so set, but by neither that nor a rule where a separate approver is required', async () => {
    const options = { git: { autoApprove: true }, files: APPROVING_RULE };
    const { client, stack, host, first, push } = await follow(github, options);
    expect(applied(await settled(client, first.run)).author).toBe(host.url.replace('http://', 'git:'));

    await client.updateStack(stack.name, { separateApprover: true });
    const { run } = await push(moduleWith('second'));
    expect(await settled(client, run)).toMatchObject({ status: 'awaiting_approval', autoApprove: false });
    await expect(client.integrations.updateGit(stack.name, { autoApprove: true })).rejects.toThrow(
      /requires an approver other than the author/,
    );
  });

  it('plan only what changed if the stack says so, as do those of a pull request', async () => {
    const { client, stack, first, propose, commentsOn } = await follow(github, { git: { autoApprove: true } });
    expect(applied(await settled(client, first.run)).changedOnly).toBe(false);
    await client.updateStack(stack.name, { changedOnly: true });
    const { run } = await propose(1, { 'shop/more.tfcomponent.hcl': 'locals { unused = 1 }' });
    expect(await settled(client, run)).toMatchObject({ status: 'planned', changedOnly: true, components: [] });
    await expect.poll(() => commentsOn(1)[0]).toContain('did not look at 1 unchanged component');
  });

  it('keep to depends_on', async () => {
    const chain = 'deployment "staging" {}\ndeployment "prod" { depends_on = [deployment.staging] }\n';
    const { client, first, push } = await follow(github, { files: { 'shop/main.tfdeploy.hcl': chain } });
    async function stagingAndProd({ runIds }: { runIds: string[] }) {
      const runs = await Promise.all(runIds.map((id) => client.run(id)));
      const [staging, prod] = ['staging', 'prod'].map((name) => runs.find(({ deployment }) => deployment === name)!);
      const planned = await settled(client, staging!);
      await expect
        .poll(() => client.run(prod!.id))
        .toMatchObject({ status: 'queued', reason: expect.stringContaining(planned.id) });
      return [planned, prod!] as const;
    }

    const [staging, prod] = await stagingAndProd(first);
    applied(await approve(client, staging));
    applied(await approve(client, await settled(client, prod)));

    const [refused, dependant] = await stagingAndProd(await push(moduleWith('second')));
    await client.discard(refused.id, {});
    expect(await settled(client, dependant)).toMatchObject({ status: 'cancelled', changes: [] });
  });

  it('stand when a later push has errors, and are started again on request', async () => {
    const { client, stack, first, push, seen, statusOf } = await follow(github, IDLE);
    const broken = await push({ shop: null });
    expect(broken.diagnostics[0]!.detail).toMatch(/^There is no folder shop\./);
    await expect.poll(() => statusOf(broken)?.description).toBe('The configuration has errors.');
    const reverted = await push(STACK);
    expect([reverted.outcome, (await client.run(first.run.id)).status]).toEqual(['untouched', 'queued']);

    await client.integrations.rerunGit(stack.name);
    expect((await seen(reverted.sha, 2)).outcome).toBe('started');
    expect((await settled(client, first.run)).status).toBe('cancelled');
  });
});

describe('when the branch moves', () => {
  it('five pull requests a minute are merged again, and none is planned again if its files stay the same', async () => {
    const { host, propose, push, commits } = await follow(github, IDLE);
    const heads: string[] = [];
    for (let number = 1; number <= 6; number++) heads.push((await propose(number, moduleWith(`${number}`))).sha);
    const mergedWith = async (baseSha: string) => (await commits()).filter((each) => each.baseSha === baseSha);
    const checkedAgainst = (checkedBase: string) =>
      here.server.db.gitCommit.count({ where: { sha: { in: heads }, checkedBase, outdated: false } });

    const moved = await push({ 'shop/more.tfcomponent.hcl': 'locals { unused = 1 }' });
    await expect.poll(() => mergedWith(moved.sha)).toHaveLength(5);
    expect(await here.server.db.gitCommit.count({ where: { sha: { in: heads }, outdatedAt: { not: null } } })).toBe(5);
    host.pulls.forEach((pull, number) => (pull.closed = number < 5));
    await here.jump(61);
    await here.tick();
    await expect.poll(() => mergedWith(moved.sha)).toHaveLength(6);

    await here.jump(61);
    const readme = await push({ 'README.md': 'Not part of the stack.' });
    await expect.poll(() => checkedAgainst(readme.sha)).toBe(2);
    expect(await mergedWith(readme.sha)).toEqual([]);
  });

  it('only the twenty pull requests that were pushed to last keep up', async () => {
    const { host, first, deliver } = await follow(github, IDLE);
    const { gitCommit } = here.server.db;
    const { connectionId } = await gitCommit.findUniqueOrThrow({ where: { id: first.id } });
    const head = (pullRequest: number, fields: object) => {
      host.pulls.set(pullRequest, { branch: 'main', closed: true });
      const sha = `${pullRequest}`;
      return { id: `merge-${sha}`, connectionId, pullRequest, sha, ref: '', outcome: 'conflict', ...fields };
    };
    // The first was pushed before all others, and merged after them.
    const data = [
      head(1, { id: 'earlier-merge', superseded: 'Merged again.' }),
      ...Array.from({ length: 20 }, (_, index) => head(index + 2, { checkedBase: index > 0 ? first.sha : 'older' })),
      head(1, { checkedBase: 'older' }),
    ];
    await gitCommit.createMany({ data });
    await deliver({ push: 'main', sha: first.sha });
    await expect
      .poll(() => gitCommit.findMany({ where: { connectionId, outdated: true }, select: { pullRequest: true } }))
      .toEqual([{ pullRequest: 2 }]);
  });

  it('a pull request is planned once the stack uses the module that it changes', async () => {
    const { propose, push, seen } = await follow(github, { ...IDLE, files: { 'modules/db/main.tf': '' } });
    const { sha, outcome } = await propose(1, { 'modules/db/main.tf': '# Changed' });
    await push({ 'shop/db.tfcomponent.hcl': 'component "db" { source = "../modules/db" }' });
    expect([outcome, (await seen(sha, 2)).outcome]).toEqual(['untouched', 'started']);
  });
});

describe('connecting', () => {
  it('names what is wrong, and shows the token and the secret nowhere', async () => {
    const [server] = here.servers;
    const host = await startStandIn(github);
    await host.repository.commit({ 'README.md': '' });
    const connect = async (token: string, ...flags: string[]) => {
      const { stdout, stderr } = await server!.cli(['git', 'connect', `${host.url}.git`, '--stack', 'cli', ...flags], {
        input: `${token}\r\n`,
      });
      return stdout + stderr;
    };
    expect(await connect('wrong-token', '--host', 'github')).toMatch(
      /401 \(Bad credentials: Bearer \(redacted\)\)\. The host refused/,
    );
    const secret = /Secret +(\S+)/.exec(await connect(host.token, '--host', 'github'))![1]!;
    expect(await connect(host.token)).not.toContain('Secret');

    const { integrations, access } = server!.client;
    const request = { repository: host.url, token: host.token, secret };
    const refusal = (changes: object) => integrations.connectGit('cli', { ...request, ...changes }).catch(String);
    expect(await refusal({ branch: 'gone' })).toMatch(/answered 404.*Check the repository, the branch/);
    expect(await refusal({ directory: 'a/../..' })).toMatch(/directory: must be a relative path/);
    expect(await refusal({ repository: `${host.url}-other` })).toMatch(/say whether .* is "github" or "gitlab"/);

    const connection = await integrations.git('cli');
    const { headers, body } = github.delivery({ push: 'main', sha: '' }, secret);
    const init = { method: 'POST', body, headers: { ...headers, 'content-type': 'application/json' } };
    expect(await (await fetch(connection.webhookUrl, init)).json()).toEqual({ stacks: ['cli'] });
    const shown = JSON.stringify([
      connection,
      await collect(access.audit({})),
      here.servers.map((each) => each.output()),
    ]);
    expect(shown).toContain('git.connected');
    for (const hidden of [host.token, secret]) expect(shown).not.toContain(hidden);
  });
});
