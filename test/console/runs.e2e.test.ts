import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { describe, expect, it, onTestFinished } from 'vitest';
import { echo, moved, requiring, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { applied, useDaemon } from '../support/stacks.js';
import { startVault } from '../support/vault.js';
import { button, confirm, graph, inspect, link, main, shows, status, useBrowser } from './support/browser.js';
import { broken, deferring, endless, inVault, MARKUP, PASSWORD, shop, simple } from './support/stacks.js';

const daemon = useDaemon();
const open = useBrowser();

const visit = (path: string, token = daemon.dev.token) => open(daemon.dev.url + path, { token });
const change = (page: Page, address: string) => page.locator('details', { hasText: address });

describe('a run in the console', () => {
  it('is watched, read as a diff, approved, and then shows its jobs, outputs and states', async () => {
    const { client } = daemon.dev;
    const stack = await daemon.stack();
    applied(await stack.apply(shop(1)));
    const page = await visit('/');
    const [run] = await stack.start(shop(2));
    await page.goto(`${daemon.dev.url}/runs/${run!.id}`);
    await shows(status(page), 'Awaiting approval');

    await shows(change(page, 'z_replica'), 'Because it is not in the configuration.');
    expect(await page.locator('summary .badge').allInnerTexts()).toEqual(['Destroy', 'Replace', 'Update', 'Create']);
    await shows(change(page, 'data.server'), 'Because triggers_replace cannot be changed in place.');
    await shows(change(page, 'data.server'), /"postgres-16" → "postgres-17"\s*forces replacement/);
    await shows(change(page, 'a_settings'), /−\s+"replicas": 1\s+\+\s+"replicas": 2/);
    await shows(change(page, 'a_settings'), 'output = {…} → known after apply');
    await button(change(page, 'a_settings'), 'Show 1 unchanged attribute').click();
    await shows(change(page, 'a_settings'), 'owner = "platform"');
    await shows(change(page, 'data.page'), 'database = known after apply', 'password = sensitive');
    await shows(change(page, 'data.page'), `terraform_data.page["${MARKUP}"]`, `title = "${MARKUP}"`);
    expect(await page.content()).not.toContain(PASSWORD);
    await inspect(page, 'run');

    await graph(page).getByRole('button', { name: 'database' }).focus();
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('Enter');
    await page.reload();
    await shows(page.getByRole('table', { name: 'Selected components' }), `component.app["${MARKUP}%41"]`, 'database');
    await expect.poll(() => page.locator('summary .badge').allInnerTexts()).toEqual(['Create']);
    expect(await main(page).locator('img').count()).toBe(0);

    await button(page, 'Approve').click();
    await shows(page.getByRole('dialog'), 'This destroys or replaces 2 resources', 'terraform_data.z_replica');
    await page.keyboard.type('Checked the backup');
    await inspect(page, 'approval');
    await button(page, 'Approve and apply').click();
    await shows(status(page), 'Applied');
    await shows(graph(page), /database\s+Applied/);
    await shows(main(page), /Approved .* by token:admin\s+Checked the backup/);

    await link(page, 'Jobs and logs').click();
    await page.getByRole('button', { name: /^Plan app/ }).click();
    await shows(
      page.locator('.identity'),
      /Subject\s+\S+:operation:plan/,
      /Audience\s+cloud.example.com/,
      /Expiry\s+\w/,
    );
    await page.getByRole('button', { name: /^Apply app/ }).click();
    await shows(page.locator('.identity'), /Subject\s+\S+:operation:apply/);
    await shows(page.getByRole('region', { name: 'Log', exact: true }), 'Creation complete');
    await inspect(page, 'jobs');

    const secretReads = () => collect(client.access.audit({ stack: stack.name, action: 'outputs.read' }));
    await link(page, 'Outputs').click();
    await shows(page.getByRole('table', { name: 'Outputs' }), '9007199254740993', MARKUP, /password\s+sensitive/);
    expect(await secretReads()).toEqual([]);
    await inspect(page, 'outputs');
    const revealing = page.waitForRequest(/\/outputs\?name=password$/);
    await button(page, 'Reveal').click();
    await revealing;
    await shows(main(page), PASSWORD);
    expect(await secretReads()).toHaveLength(1);

    await link(page, 'test').click();
    await link(page, 'Components').click();
    await page.getByRole('row', { name: 'component.database' }).getByRole('link', { name: 'Serial' }).click();
    await shows(page.getByRole('table', { name: 'State versions' }), 'Current');
    await inspect(page, 'state-history');
    const { serial } = await stack.state('component.database');
    const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').first().click()]);
    expect(JSON.parse(await readFile(await file.path(), 'utf8'))).toMatchObject({ serial });
    await button(page.getByRole('table'), 'Roll back').first().click();
    await button(page.getByRole('dialog'), 'Roll back').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await stack.state('component.database')).toMatchObject({ serial: serial + 1 });
  });

  it('lists the deferred resources of a partly planned component', async () => {
    const module = `resource "terraform_data" "size" { input = 2 }
      resource "terraform_data" "member" { count = terraform_data.size.output }`;
    const stack = await daemon.stack();
    const run = await stack.run(stackOf('component "a" { source = "./a" }', { 'a/main.tf': module }));
    const page = await visit(`/runs/${run.id}`);
    await shows(main(page), '1 resource deferred to round 2', 'terraform_data.member in component.a: its count');
    await stack.client.discard(run.id, {});
  });

  it('says why a component is deferred, and has each round approved or discarded on its own', async () => {
    const run = await (await daemon.stack()).run(deferring);
    const page = await visit('/');
    await shows(page.getByRole('region', { name: 'Waiting for approval' }), run.stack);
    await inspect(page, 'stacks');
    await page.getByRole('link', { name: run.id.slice(-6) }).click();
    const { reason } = run.components.find((each) => each.status === 'deferred')!;
    await shows(main(page), '1 component deferred to round 2', `component.late: ${reason}`);
    await shows(graph(page), /late\s+Deferred/);
    await inspect(page, 'deferred');

    await confirm(page, 'Approve', 'Approve and apply');
    await button(page, 'Approve round 2').waitFor();
    await shows(graph(page), /late\s+\["[\w…-]+"\]\s+Planned/);
    await page.getByLabel('Round 1').check();
    await shows(main(page), 'This is an earlier round', 'deferred to round 2');
    await inspect(page, 'rounds');

    await confirm(page, 'Discard', 'Discard plan', 'Not today');
    await shows(status(page), 'Discarded');
    expect(await daemon.dev.client.run(run.id)).toMatchObject({ status: 'discarded', reason: 'Not today', rounds: 2 });
  });

  it('shows a log as it grows, searches it, keeps its markup as text, and cancels the apply', async () => {
    const [run] = await (await daemon.stack()).start(endless, { autoApprove: true });
    const page = await visit(`/runs/${run!.id}`);
    await shows(graph(page), 'Creating terraform_data.this');
    await link(page, 'Jobs and logs').click();
    const log = page.getByRole('region', { name: 'Log', exact: true });
    await shows(log, /beat \d/);
    const beats = (await log.innerText()).match(/beat \d+/g)!;
    await shows(log, `beat ${Number(beats.at(-1)!.slice(5)) + 1}`);

    await page.keyboard.press('/');
    await page.keyboard.type('): ROW 77');
    await shows(page.locator('output'), '1 of 11 lines');
    await page.keyboard.press('Enter');
    await shows(log.locator('[aria-current=true]'), /row 770$/);
    await inspect(page, 'log');
    await page.getByLabel('Search the log').fill(`: ${MARKUP}`);
    await shows(log.locator('mark'), MARKUP);
    expect(await main(page).locator('img').count()).toBe(0);

    await confirm(page, 'Cancel run', 'Cancel run', 'Too slow');
    await shows(status(page), 'Cancelled');
    await shows(main(page), 'Too slow');
  });

  it('shows what the apply runs, carries and publishes', async () => {
    const stack = await daemon.stack({ engine: 'terraform' });
    const component = 'component "app" {\n source = "./app"\n providers = { local = provider.local.this }\n}';
    const run = await stack.run(
      stackOf(`${requiring('local')}provider "local" "this" {}\n${component}`, {
        'main.tfdeploy.hcl': `deployment "test" {}\npublish_output "key" { value = sensitive("${PASSWORD}") }`,
        'app/run.sh': '',
        'app/main.tf': `
          data "local_command" "build" {
            command   = "sh"
            arguments = ["-c", "cd \${path.module}; echo true | tee run.sh app.zip"]
          }
          action "local_command" "notify" {
            config {
              command = "true"
              stdin   = "${MARKUP}"
            }
          }
          resource "terraform_data" "this" {
            provisioner "local-exec" { command = "echo '${MARKUP}'" }
            lifecycle {
              action_trigger {
                events  = [before_create]
                actions = [action.local_command.notify]
              }
            }
          }`,
      }),
    );
    const page = await visit(`/runs/${run.id}`);
    await shows(change(page, 'notify'), 'Runs before terraform_data.this is created.', `stdin = "${MARKUP}"`);
    await shows(change(page, 'local-exec'), /app\/main.tf line 1\d/, `command = "echo '${MARKUP}'"`);
    await shows(page.getByRole('alert'), 'Planning altered 1 file of the configuration', 'app/run.sh changed');
    await shows(main(page), 'app/app.zip written', /published to other stacks\s+\+\s+key =\s+sensitive/);
    await inspect(page, 'effects');
  });

  it('lists its moves, and its deployment can then be renamed', async () => {
    const stack = await daemon.stack();
    applied(await stack.apply(simple()));
    const run = applied(await stack.apply(stackOf(echo('web') + moved('component.only', 'component.web'))));
    const page = await visit(`/runs/${run.id}`);
    await shows(main(page), '1 to move', 'component.only to component.web, with 1 resource');
    await inspect(page, 'moves');

    await page.goto(`${daemon.dev.url}/stacks/${stack.name}/deployments/test`);
    await confirm(page, 'Rename', 'Rename', 'live');
    await shows(main(page), 'live', 'formerly test');
  });

  it('shows where a failed plan went wrong', async () => {
    const run = await (await daemon.stack()).run(broken);
    const page = await open(`${daemon.dev.url}/runs/${run.id}`, { token: daemon.dev.token, expected: /404/ });
    await shows(main(page), 'broken/main.tf line 2', '2:   input = tonumber("<b>many</b>")', 'No plan');
    await inspect(page, 'failed');
    await link(page, 'Read its log').click();
    await shows(page.getByRole('region', { name: 'Log', exact: true }), 'Invalid function argument');
    await link(page, 'Details').click();
    await shows(main(page), run.configurationId);
    await inspect(page, 'details');
  });

  it('marks a write-only value, and shows what a drift check found', async () => {
    const vault = await startVault();
    onTestFinished(async () => {
      await vault.stop();
    });
    const run = applied(await (await daemon.stack()).apply(inVault(vault)));
    const page = await visit(`/runs/${run.id}`);
    await shows(change(page, 'vault_kv_secret_v2.key'), 'data_json_wo = write-only');

    await vault.call('PUT sys/policies/acl/app', { policy: '# by hand' });
    await link(page, 'test').click();
    await confirm(page, 'Check for drift', 'Check');
    await shows(status(page), 'Drifted');
    await shows(change(page, 'vault_policy.app'), 'Changed', '"# as applied" → "# by hand"');
    await inspect(page, 'drift');
    await link(page, run.stack).click();
    await shows(page.getByRole('table', { name: 'Deployments' }), 'Drifted');
    await inspect(page, 'stack');
  });

  it('says why it cannot be approved: the role, the author or a lock', async () => {
    const { client } = daemon.dev;
    const stack = await daemon.stack({ separateApprover: true });
    const run = await stack.run(simple());
    const tokenOf = async (role: 'read' | 'approve') =>
      (await client.access.createToken({ name: role, role, stacks: [stack.name] })).token;

    const reader = await visit(`/runs/${run.id}`, await tokenOf('read'));
    await shows(main(reader), `Approving takes the approve role on ${stack.name} / `, 'terraform_data.this');
    expect(await reader.locator('.page-header button').count()).toBe(0);
    expect(await reader.getByRole('navigation', { name: 'Sections' }).getByRole('link').count()).toBe(3);

    const author = await visit(`/runs/${run.id}`);
    await shows(main(author), 'requires an approver other than the author', 'terraform_data.this');
    expect(await author.locator('.page-header button').allInnerTexts()).toEqual(['Discard']);

    const approver = await open(`${daemon.dev.url}/runs/${run.id}`, {
      token: await tokenOf('approve'),
      expected: /409/,
    });
    await button(approver, 'Approve').click();
    await approver.keyboard.type('Looks right');
    await link(author, 'test').click();
    await confirm(author, 'Lock', 'Lock', 'Year-end freeze');
    await shows(main(author), 'Locked: Year-end freeze');
    await inspect(author, 'deployment');
    await button(approver, 'Approve and apply').click();
    await shows(approver.getByRole('dialog').getByRole('alert'), 'Year-end freeze');
    expect(await approver.getByRole('textbox').inputValue()).toBe('Looks right');

    await confirm(author, 'Unlock', 'Unlock');
    await button(approver, 'Approve and apply').click();
    await shows(status(approver), 'Applied');
  });

  it('is listed among the runs and in the audit log, beside the workers', async () => {
    const run = await (await daemon.stack()).plan(simple());
    const page = await visit('/runs');
    await shows(main(page), run.stack);
    await inspect(page, 'runs');
    await page.getByLabel('Stack', { exact: true }).selectOption(run.stack);
    await page.getByLabel('Status').selectOption('failed');
    await shows(main(page), 'No run matches');

    await link(page, 'Workers').click();
    await shows(main(page), /Live workers\s+1/, /Live\s+default\s+Terraform/);
    await inspect(page, 'workers');

    await link(page, 'Audit log').click();
    await shows(main(page), 'configuration.uploaded');
    await inspect(page, 'audit');
    await button(page, 'stack.created').first().click();
    await expect.poll(() => main(page).innerText()).not.toContain('configuration.uploaded');
    await shows(main(page), run.stack);
  });
});
