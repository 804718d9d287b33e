import type { Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import { StackdClient } from '#contracts';
import { packUpload } from '#sources';
import { ADMIN_TOKEN } from '../../apps/server/test/support/server.js';
import { ECHO, echo, keysOnceApplied, moved, output, removed, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { until } from '../support/runs.js';
import type { ScriptedJob } from '../support/scripted-worker.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, settled, type TestStack } from '../support/stacks.js';
import { button, confirm, graph, inspect, link, main, outcomes, shows, signIn } from './support/browser.js';
import { useScripted } from './support/scripted.js';

const here = useScripted();

const dialog = (page: Page) => page.getByRole('dialog');
const log = (page: Page) => page.getByRole('region', { name: 'Log', exact: true });
const selection = (page: Page) => page.getByRole('table', { name: 'Selected components' });
const node = (page: Page, name: RegExp) => graph(page).getByRole('button', { name });
const nameOf = ({ name }: TestStack) => ({ stack: name, deployment: 'test' });
const pathOf = ({ name }: TestStack) => `/stacks/${name}/deployments/test`;
const release = (number: number, more = '') => stackOf(echo('app') + more, { 'echo/main.tf': `${ECHO}# ${number}` });
const tokenFor = async (name: string, role: 'admin' | 'approve') =>
  (await here.client.access.createToken({ name, role })).token;

async function twiceApplied() {
  await here.startWorker();
  const stack = await here.stack();
  for (const number of [1, 2]) applied(await stack.apply(release(number)));
  return stack;
}

describe('a run', () => {
  it('that was killed names who did it, and lists what is at risk once', async () => {
    const killed = gate();
    let applying: ScriptedJob | undefined;
    await here.startWorker({
      async before(job) {
        if (job.task.kind !== 'apply') return;
        await job.call('GET plan');
        await job.call('POST engine');
        applying = job;
        await killed.opened;
        const resources = [{ address: 'terraform_data.this', action: 'create', step: 'finished', id: 'i-0abc' }];
        const diagnostics = [
          { severity: 'error', summary: 'The apply job was stopped', detail: 'The job was cancelled.' },
        ];
        await job.call('POST result', {
          outcome: 'failed',
          diagnostics,
          providers: [],
          progress: { sequence: 0, log: '', resources },
        });
        return 'fail';
      },
    });
    const stack = await here.stack();
    const [run] = await stack.start(stackOf(echo('app') + echo('dns', 'component.app.id')), { autoApprove: true });
    await until(() => applying);
    await here.client.cancel(run!.id, { comment: 'Stuck.\nKill it.' });
    await here.client.cancel(run!.id, { force: true });
    killed.open();
    await settled(here.client, run!);

    const page = await here.visit(`/runs/${run!.id}`);
    await shows(main(page), 'On hold', /by token:admin\s+Stuck.\nKill it./, 'See to the hold first');
    await shows(outcomes(page), /Not begun\s+Create\s+terraform_data.this\s+component.dns/);
    await shows(graph(page), /app\s+Cancelled/);
    expect(await page.getByRole('alert').count()).toBe(1);
    expect(await button(page, 'Retry').count()).toBe(0);
    await inspect(page, 'killed-run');

    const { stdout, stderr } = await here.cli(['run', 'follow', run!.id]);
    expect(stdout).toMatch(/test: cancelled by token:admin.*\n {2}Stuck.\n {2}Kill it./);
    expect(stdout).toContain('component.dns: skipped (component.app was cancelled)');
    expect(stdout + stderr).not.toContain('Error');
  });

  it('says whom a deferred component waits for, and follows its selection into round 2', async () => {
    await here.startWorker({ answer: keysOnceApplied });
    const late = 'a_component_with_a_very_long_name';
    const components =
      echo('seed') +
      echo(late, 'each.key', 'for_each = toset([component.seed.id])') +
      echo('user', `length(component.${late})`);
    const run = await (await here.stack()).run(stackOf(components));
    const page = await here.visit(`/runs/${run.id}`);
    await node(page, /^user/).click();
    await shows(selection(page), new RegExp(`it depends on component.${late}, which is deferred\\s+${late}`));
    await node(page, /^a_component/).click();
    await shows(selection(page), /is not known until apply\s+seed/);
    expect((await graph(page).locator('path').first().getAttribute('d'))!.match(/M/g)).toHaveLength(2);

    await approve(here.client, run);
    await shows(page.locator('details'), `component.${late}["key"]`);
    const keys = node(page, /^a_component/).getByText('["key"]');
    expect(await keys.evaluate((text) => text.scrollWidth <= text.clientWidth)).toBe(true);
    await inspect(page, 'long-name');

    await confirm(page, 'Discard', 'Discard plan', 'Not today.\nTomorrow.');
    await shows(main(page), /Discarded .* by token:admin\s+Not today.\nTomorrow./, '2 not begun, 1 created');
  });

  it('shows queued jobs as such, and keeps to the log that is being read', async () => {
    const first = gate();
    const lines = Array.from({ length: 200 }, (_, index) => `first line ${index}\n`).join('');
    let applies = 0;
    await here.startWorker({
      concurrency: 1,
      async before({ task, call }) {
        if (task.kind !== 'apply') return;
        const isFirst = ++applies === 1;
        await call('POST progress', { sequence: 1, log: isFirst ? lines : 'second line\n', resources: [] });
        await (isFirst ? first.opened : gate().opened);
      },
    });
    const [run] = await (await here.stack()).start(stackOf(echo('a') + echo('b')), { autoApprove: true });
    const page = await here.visit(`/runs/${run!.id}`);
    await shows(main(page), /1 applying\s+1 queued/);
    await shows(graph(page), 'Queued');

    await link(page, 'Jobs and logs').click();
    await shows(log(page), 'first line');
    await log(page).hover();
    await page.mouse.wheel(0, -200);
    await page.waitForURL(/job=/);
    first.open();
    await page.locator('.timeline [title^=running][aria-pressed=false]').waitFor();
    expect(await log(page).innerText()).toContain('first line');

    await page.goto(page.url().replace(/job=.*/, 'job=job-0'));
    await shows(main(page), 'Job not found');
    expect(await log(page).count()).toBe(0);
  });

  it("brings a plan's log into view from its warning, after the apply", async () => {
    await here.startWorker({
      diagnostics: ({ task }) =>
        task.kind === 'plan' ? [{ severity: 'warning', summary: 'Deprecated', detail: 'Old.\n'.repeat(50) }] : [],
    });
    const run = applied(await (await here.stack()).apply(release(1)));
    const page = await here.visit(`/runs/${run.id}`);
    const isInView = () => log(page).evaluate((box) => box.getBoundingClientRect().bottom < innerHeight);
    for (const arrive of [() => link(page, 'Read its log').click(), () => page.goto(page.url())]) {
      await arrive();
      await shows(log(page), 'Scripted plan');
      await expect.poll(isInView).toBe(true);
    }
  });

  it('shows moves, a removal, a part, all dependencies, its commit and its waiting', async () => {
    await here.startWorker();
    const stack = await here.stack();
    const parts = Array.from({ length: 6 }, (_, index) => `part${index}`);
    const rest =
      parts.map((name) => echo(name)).join('') +
      echo('all', `[${parts.map((name) => `component.${name}.value`).join()}]`);
    applied(await stack.apply(stackOf(echo('old') + echo('gone') + rest)));
    const files = stackOf(echo('new') + moved('component.old', 'component.new') + removed('component.gone') + rest);
    const run = await stack.run(files);
    const commit = '0123456789abcdef0123456789abcdef01234567';
    await here.server.db.configuration.update({ where: { id: run.configurationId }, data: { commit } });
    await here.server.db.run.update({ where: { id: run.id }, data: { createdAt: new Date(Date.now() - 3_660_000) } });

    const page = await here.visit(`/runs/${run.id}`);
    await shows(
      main(page),
      /removes 1 whole component\s+component.gone: its resources are destroyed/,
      'commit 0123456',
    );
    await shows(node(page, /^new/), '→1');
    await inspect(page, 'moves');
    await node(page, /^all/).click();
    await shows(selection(page), ...parts);
    await confirm(page, 'Approve', 'Approve and apply');
    await shows(main(page), /took [\d.]+s at work, 1h \dm waiting/);
    expect((await here.cli(['run', 'show', run.id])).stdout).toMatch(
      new RegExp(`Commit +${commit}\n[^]*Took +\\d+s at work, 6\\dm`),
    );

    const partial = applied(
      await stack.run({ ...files, 'echo/main.tf': `${ECHO}#` }, { include: ['component.new'], autoApprove: true }),
    );
    await page.goto(`${here.server.url}/runs/${partial.id}`);
    await shows(main(page), 'Only component.new', 'did not look at');
    await inspect(page, 'partial-run');
    await page.goto(`${here.server.url}${pathOf(stack)}/resources`);
    await shows(page.getByRole('table', { name: 'Resources' }), /component.new\s+terraform_data.this/);
    await inspect(page, 'resources');
  });

  it('is not offered for approval to the uploader of its configuration', async () => {
    await here.startWorker();
    const stack = await here.stack({ separateApprover: true });
    const token = await tokenFor('uploader', 'approve');
    const upload = await packUpload(await writeStackFiles(release(1)));
    const { id: configurationId } = await new StackdClient({ url: here.server.url, token }).upload(stack.name, upload);
    const { runs } = await here.client.startRuns(stack.name, { configurationId, operation: 'apply' });
    const page = await here.visit(`/runs/${(await settled(here.client, runs[0]!)).id}`, { token });
    await shows(main(page), 'you uploaded its configuration', 'terraform_data.this');
    expect(await page.locator('.page-header button').allInnerTexts()).toEqual(['Discard']);
  });
});

describe('a deployment', () => {
  it('shows the outputs of an apply that is not its latest run, and hides what was revealed', async () => {
    let password = 'old-password';
    const named = (name: string, value: string, sensitive: boolean) => [
      name,
      {
        kind: 'object',
        entries: [
          ['value', { kind: 'string', value }],
          ['sensitive', { kind: 'bool', value: sensitive }],
        ],
      },
    ];
    await here.startWorker({
      answer: () =>
        ({ kind: 'object', entries: [named('empty', '', false), named('password', password, true)] }) as any,
    });
    const stack = await here.stack();
    const outputs = output('empty', '""') + output('password', 'var.none').replace('var.none', '"x"\nsensitive = true');
    applied(await stack.apply(release(1, outputs)));
    const page = await here.visit(`${pathOf(stack)}/outputs`);
    await shows(main(page), /empty\s+""/);
    password = 'new-password';
    const waiting = await stack.run(release(2, outputs));
    await stack.plan(release(2, outputs));
    await shows(main(page), 'A run waits for approval');
    await button(page, 'Reveal').click();
    await shows(main(page), 'old-password');

    applied(await approve(here.client, waiting));
    await button(page, 'Reveal').click();
    await shows(main(page), 'new-password');

    await page.goto(`${here.server.url}/audit/?stack=${stack.name}`);
    await page.getByLabel('Action', { exact: true }).fill('outputs.read');
    await page.getByLabel('Actor', { exact: true }).fill('token:admin');
    const today = new Date().toLocaleDateString('sv');
    await page.getByLabel('To', { exact: true }).fill(today);
    await expect.poll(() => page.locator('tbody tr').count()).toBe(2);
    await inspect(page, 'audit-filters');
    await page.getByLabel('To', { exact: true }).fill('2020-01-01');
    await shows(main(page), 'No events');
  });

  it('asks for a real reason, offers no rollback while locked, and lifts no lock unseen', async () => {
    const stack = await twiceApplied();
    const page = await here.visit(`${pathOf(stack)}/state`, { expected: /409/ });
    await button(page, 'Lock').click();
    await dialog(page).getByRole('textbox').fill('   ');
    await button(dialog(page), 'Lock').click();
    await shows(dialog(page).getByRole('alert'), /^Give a reason.$/);
    await dialog(page).getByRole('textbox').fill('Freeze');
    await button(dialog(page), 'Lock').click();
    await shows(main(page), 'Locked: Freeze', 'rolled back until', 'Current');
    expect(await button(page, 'Roll back').count()).toBe(0);

    await button(page, 'Unlock').click();
    await shows(dialog(page), /token:admin locked it .*\s+Freeze/);
    const other = new StackdClient({ url: here.server.url, token: await tokenFor('oncall', 'approve') });
    await other.unlock(nameOf(stack));
    await other.lock(nameOf(stack), { reason: 'Incident' });
    await button(dialog(page), 'Unlock').click();
    await shows(dialog(page).getByRole('alert'), 'token:oncall has locked the deployment since: Incident');
    expect((await here.client.deployment(nameOf(stack))).lock).toMatchObject({ reason: 'Incident' });
  });

  it('rolls a state back once, and tells the outcome after a stall', async () => {
    const stack = await twiceApplied();
    const versions = () => collect(here.client.stateVersions(nameOf(stack)));
    const oldest = (await versions()).at(-1)!;
    const page = await here.visit(`${pathOf(stack)}/state`);
    const row = page.getByRole('row', { name: oldest.id });
    const [file] = await Promise.all([page.waitForEvent('download'), button(row, 'Download').click()]);
    expect(file.suggestedFilename()).toBe(`test.component.app.${oldest.id}.tfstate`);

    const woken = gate();
    await page.route('**/restore', async (route) => woken.opened.then(() => route.continue()));
    await button(row, 'Roll back').click();
    await shows(dialog(page), oldest.id, 'The outputs stay as they are', 'go stale');
    await button(dialog(page), 'Roll back').evaluate((verb: HTMLElement) => [verb.click(), verb.click()]);
    await button(page, 'Go back').click();
    await shows(page.locator('[aria-live]'), 'may still be carried out');
    woken.open();
    await shows(page.locator('[aria-live]'), 'Roll back to serial 1: done.');
    await expect.poll(() => page.locator('tbody tr').count()).toBe(3);
    expect(await versions()).toHaveLength(3);
  });

  it('offers no drift check without a configuration, and has no drift badge once destroyed', async () => {
    const stack = await twiceApplied();
    await settled(here.client, (await here.client.checkDrift(stack.name)).runs[0]!);
    const page = await here.visit(pathOf(stack));
    await shows(page.locator('.page-header'), 'No drift', 'Check for drift');
    // As a push leaves it.
    await here.server.db.deployment.updateMany({
      where: { stack: { name: stack.name } },
      data: { configurationId: null },
    });
    await page.reload();
    await shows(main(page), 'A drift check needs one');
    expect(await button(page, 'Check for drift').count()).toBe(0);

    applied(await stack.destroy(release(2)));
    await page.reload();
    await shows(page.locator('.page-header'), 'Nothing applied');
    expect(await page.locator('.page-header').innerText()).not.toContain('drift');
  });
});

describe('the console', () => {
  it('has one banner while the server is silent or away, and comes back within seconds', async () => {
    const stack = await twiceApplied();
    const page = await here.visit(`/stacks/${stack.name}`, { expected: /ERR_FAILED/ });
    await page.clock.install();
    await page.reload();
    await shows(main(page), 'Applied', 'Configurations');
    await page.route('**/v1/**', () => {});
    await expect
      .poll(() => page.clock.fastForward(8000).then(() => main(page).innerText()))
      .toContain('silent for 15 seconds');
    await shows(page.locator('[aria-live] .notice'), 'The server is not answering');
    expect(await page.locator('.notice').count()).toBe(1);

    await page.route('**/v1/**', (route) => route.abort());
    await page.reload();
    await shows(main(page), 'The server is not answering');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.clock.fastForward(5000);
    await page.getByRole('heading', { name: stack.name }).waitFor({ timeout: 20_000 });
  });

  it('takes a token with its scheme, signs out only the tab whose token was revoked, and has a page for a wrong link', async () => {
    const page = await here.visit('/nope', { token: `Bearer ${await tokenFor('brief', 'admin')}`, expected: /40[14]/ });
    await shows(main(page), 'There is no such page');
    const other = await page.context().newPage();
    expect((await other.goto(`${here.server.url}/audit/`))!.status()).toBe(200);
    await other.getByLabel('Stay signed in').check();
    await signIn(other, ADMIN_TOKEN);

    await here.client.access.revokeToken('brief');
    await link(page, 'Workers').click();
    await shows(main(page), 'Sign in to stackd', 'revoked');
    await other.reload();
    await shows(main(other), 'Audit log');
    expect((await here.server.call('GET /v1/nope', { headers: { accept: 'text/html' } })).body.code).toBe('not_found');
  });
});
