import { expect, it } from 'vitest';
import { echo, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { applied, useSharedDaemon } from '../support/stacks.js';
import { button, confirm, inspect, main, shows, status, useBrowser } from './support/browser.js';

const daemon = useSharedDaemon();
const open = useBrowser();

const visit = (path: string) => open(daemon.dev.url + path, { token: daemon.dev.token });

it('rolls a deployment back to its earlier resources, with a retry, and deletes it once it is empty', async () => {
  const stack = await daemon.stack();
  const name = { stack: stack.name, deployment: 'test' };
  const release = (inner: string, more = '', files = {}) =>
    stackOf(`component "app" { source = "./app" }\n${more}`, {
      'app/main.tf': `${inner}\noutput "name" { value = "app" }`,
      ...files,
    });
  const resource = (label: string, input: string) => `resource "terraform_data" "${label}" { input = "${input}" }\n`;
  const resources = async () =>
    (await stack.state('component.app')).resources.map(
      (each) => `${each.name} ${each.instances[0].attributes.input.value}`,
    );
  const first = release(resource('dropped', 'one') + resource('kept', 'one'));
  const { configurationId } = applied(await stack.apply(first));
  const cache = echo('cache', 'component.app.name').replace('./echo', './cache');
  applied(
    await stack.apply(
      release(resource('added', 'two') + resource('kept', 'two'), cache, { 'cache/main.tf': first['echo/main.tf'] }),
    ),
  );

  const page = await visit(`/stacks/${stack.name}/deployments/test`);
  await button(page, 'Roll back').click();
  await shows(page.getByRole('dialog'), `back to ${configurationId}`);
  await inspect(page, 'rollback');
  await button(page.getByRole('dialog'), 'Roll back').click();
  await shows(status(page), 'Awaiting approval');
  await confirm(page, 'Discard', 'Discard plan');
  await confirm(page, 'Retry', 'Retry');
  await shows(status(page), 'Awaiting approval');
  await shows(main(page), 'Rollback', 'component.cache');
  await confirm(page, 'Approve', 'Approve and apply');
  await shows(status(page), 'Applied');
  expect(await resources()).toEqual(['dropped one', 'kept one']);
  expect(await stack.client.deployment(name)).toMatchObject({
    configurationId,
    components: [{ address: 'component.app' }],
  });

  applied(await stack.destroy(first));
  await page.goto(`${daemon.dev.url}/stacks/${stack.name}/deployments/test`);
  await confirm(page, 'Delete', 'Delete');
  expect(await collect(stack.client.deployments(stack.name))).toEqual([]);
});
