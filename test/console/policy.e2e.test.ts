import { expect, it } from 'vitest';
import { tools } from '../support/tools.js';
import { useDaemon } from '../support/stacks.js';
import { button, inspect, link, shows, useBrowser } from './support/browser.js';
import { MARKUP, simple } from './support/stacks.js';

const daemon = useDaemon({ args: ['--opa', tools.opa] });
const open = useBrowser();

const RULES = `package main

deny_markup contains msg if {
\tsome change in input.resource_changes
\tmsg := sprintf("%s may not hold %s", [change.address, change.change.after.input])
}

warn contains "Give every resource an owner."
`;

it('shows a denied run and its policy, and lets another admin override it', async () => {
  const { dev } = daemon;
  const stack = await daemon.stack();
  await dev.client.policies.set('baseline', { modules: [{ path: 'main.rego', text: RULES }] });
  const { id } = await stack.run(simple(MARKUP), { autoApprove: true, debug: true });
  const admin = await dev.client.access.createToken({ name: 'platform', role: 'admin', readSecrets: true });

  const page = await open(`${dev.url}/runs/${id}`, { token: admin.token });
  const main = page.getByRole('main');
  await shows(main, 'Denied', `terraform_data.this may not hold ${MARKUP}`, 'Give every resource an owner.');
  expect(await button(page, 'Approve').count()).toBe(0);
  await inspect(page, 'denied-run');

  await button(page, 'Override').click();
  await page.getByRole('dialog').getByRole('textbox').fill('Agreed with the platform team.');
  await button(page, 'Override denial').click();
  await shows(main, 'by token:platform', 'Agreed with the platform team.', 'Awaiting approval');
  await button(page, 'Approve').waitFor();
  await inspect(page, 'overridden-run');

  await link(main, 'baseline').first().click();
  await shows(main, 'Covers all stacks', 'deny_markup contains msg');
  await inspect(page, 'policy');
  await link(main, 'Policies').click();
  await shows(main, /baseline\s+all stacks/);

  await page.goto(`${dev.url}/runs/${id}/jobs`);
  const downloading = page.waitForEvent('download');
  await button(page, 'Debug log').click();
  const chunks = await (await (await downloading).createReadStream()).toArray();
  expect(Buffer.concat(chunks).toString()).toContain('[INFO] engine: ');
});
