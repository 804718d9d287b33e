import type { Page } from 'playwright-core';
import { describe, expect, it, onTestFinished } from 'vitest';
import { echo, stackOf } from '../language/snippets.js';
import { gate, startCloud } from '../support/cloud.js';
import { until } from '../support/runs.js';
import { sampleOf } from '../support/samples.js';
import { applied, useSharedDaemon } from '../support/stacks.js';
import { confirm, graph, inspect, link, main, outcomes, shows, status, useBrowser } from './support/browser.js';

const daemon = useSharedDaemon();
const open = useBrowser();

const visit = (path: string) => open(daemon.dev.url + path, { token: daemon.dev.token });
const change = (page: Page, address: string) => page.locator('details', { hasText: address });

describe.each(sampleOf(['terraform', 'opentofu'] as const))('an apply that ends short on %s', (engine) => {
  it('says what a failed provisioner left tainted, and the advised retry does the rest', async () => {
    const stack = await daemon.stack({ engine });
    const cloud = await startCloud();
    const flaky = cloud.resource('second', { body: 'input = terraform_data.first.id' });
    const module = `resource "terraform_data" "first" {}
      ${flaky.replace(/command = "(.*)"/, 'command = "$1; exit 1"')}
      resource "terraform_data" "third" { input = terraform_data.second.id }
      output "id" { value = terraform_data.third.id }`;
    const files = stackOf(`component "app" { source = "./app" }\n${echo('dns', 'component.app.id')}`, {
      'app/main.tf': module,
    });
    const { id } = await stack.apply(files);

    const page = await visit(`/runs/${id}`);
    await shows(
      outcomes(page),
      /Tainted\s+Create\s+terraform_data.second/,
      /Not begun\s+Create\s+terraform_data.third/,
      /Not begun\s+Create\s+terraform_data.this\s+component.dns/,
      /Created\s+Create\s+terraform_data.first/,
    );
    await shows(main(page), 'local-exec provisioner error', 'The next apply destroys it', `stackd run retry ${id}`);
    await shows(change(page, 'terraform_data.second').first(), 'Tainted');
    if (engine === 'terraform') await inspect(page, 'failed-apply');
    expect((await daemon.dev.cli(['run', 'show', id])).stdout).toMatch(
      /tainted +create +component.app.terraform_data.second/,
    );

    await confirm(page, 'Retry', 'Retry');
    await shows(status(page), 'Awaiting approval');
    await expect
      .poll(() => page.locator('summary .badge').allInnerTexts())
      .toEqual(['Replace', 'Create', 'Create', 'Provisioner']);
  });

  it('tells what a cancelled destroy destroyed, interrupted and did not begin, with no error', async () => {
    const stack = await daemon.stack({ engine });
    const { open: release, opened } = gate();
    onTestFinished(release);
    const cloud = await startCloud(() => opened);
    const slow = cloud.resource('second', { body: 'input = terraform_data.third.id' });
    const files = stackOf('component "app" { source = "./app" }', {
      'app/main.tf': `resource "terraform_data" "first" { input = terraform_data.second.id }
        ${slow.replace('{ command', '{\nwhen = destroy\ncommand').replace(/" }/, '"\n}')}
        resource "terraform_data" "third" {}`,
    });
    applied(await stack.apply(files));
    const [run] = await stack.start(files, { operation: 'destroy', autoApprove: true });
    const page = await visit(`/runs/${run!.id}`);
    await until(() => cloud.marks.length > 0);
    await confirm(page, 'Cancel run', 'Cancel run', 'Wrong deployment.\nSorry.');

    await shows(status(page), 'Cancelled');
    expect(await stack.client.run(run!.id)).toMatchObject({ diagnostics: [], components: [{ status: 'cancelled' }] });
    await shows(
      outcomes(page),
      /Destroyed\s+Destroy\s+terraform_data.first/,
      /Interrupted\s+Destroy\s+terraform_data.second/,
      /Not begun\s+Destroy\s+terraform_data.third/,
    );
    await shows(main(page), /by token:admin\s+Wrong deployment.\nSorry./);
    await shows(graph(page), /app\s+Cancelled/);
    expect(await page.getByRole('alert').count()).toBe(0);
    if (engine === 'terraform') await inspect(page, 'cancelled-run');
    await link(page, 'Jobs and logs').click();
    await shows(page.getByRole('region', { name: 'Apply app' }), 'Cancelled', 'Interrupt received');
  });
});
