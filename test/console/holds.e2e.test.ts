import { expect, it } from 'vitest';
import { inOwnPool, useInstallation } from '../failures/installation.js';
import { gatedStack } from '../support/runs.js';
import { tools } from '../support/tools.js';
import { button, inspect, shows, useBrowser } from './support/browser.js';

const here = useInstallation();
const open = useBrowser();

it('shows what a lost worker left at risk, with import blocks, and lets an approver resume', async () => {
  const { server, cluster } = here;
  const stack = await gatedStack(server.client, inOwnPool('shop'));
  const worker = await cluster.startWorker({ pool: stack.name, engine: { path: tools.tofu } });
  const id = await stack.startAndHold();
  await worker.kill();
  await stack.reach(id, 'failed');

  const page = await open(`${server.url}/runs/${id}`, { token: cluster.token });
  const main = page.getByRole('main');
  await shows(main, 'On hold', 'component.app.terraform_data.slow', `id = "${stack.cloud.marks[0]!.id}"`);
  await inspect(page, 'held-run');

  await page.goto(`${server.url}/stacks/shop/deployments/dev`);
  await button(page, 'Resume').click();
  await page.getByRole('dialog').getByRole('textbox').fill('Deleted both.');
  await button(page.getByRole('dialog'), 'Resume').click();
  await expect.poll(() => main.innerText()).not.toContain('On hold');
  expect(await stack.hold()).toBeNull();
});
