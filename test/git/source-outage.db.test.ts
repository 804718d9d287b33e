import { strToU8, zipSync } from 'fflate';
import { expect, it, vi } from 'vitest';
import { AddressPolicy } from '#network';
import { serve } from '../../libs/sources/test/support.js';
import { useInProcess } from '../support/in-process.js';
import { followingOn, IDLE } from './support/followed-stack.js';
import { github } from './support/github.js';

const here = useInProcess();
const follow = followingOn(() => here.servers);

const components = (source: string) => `component "app" {\n  source = "${source}"\n}\n`;

it('a commit waits for the host of its module, and is not taken for invalid', async () => {
  let isDown = true;
  const { url } = await serve((_, response) =>
    isDown ? response.writeHead(503).end() : response.end(zipSync({ 'main.tf': strToU8('') })),
  );
  const { host, stack, client, deliver, seen } = await follow(github, IDLE);
  const sha = await host.repository.commit({ 'shop/main.tfcomponent.hcl': components(`${url}/app.zip`) });
  await deliver({ push: 'main', sha });
  const problems = async () => JSON.stringify((await client.integrations.git(stack.name)).problems);
  await expect.poll(problems, { interval: 200 }).toMatch(/status 503.*try again later/);
  isDown = false;
  expect(await seen(sha)).toMatchObject({ outcome: 'started' });
});

it("a module without a host comes from the registry of the stack's engine, or else its workers'", async () => {
  const fetch = vi.spyOn(here.server.app.get(AddressPolicy), 'fetch');
  fetch.mockImplementation(async () => new Response(null, { status: 404 }));
  const hostFor = async (settings: object) => {
    const upload = (await here.stack(settings)).upload({ 'main.tfcomponent.hcl': components('acme/app/aws') });
    await expect(upload).rejects.toMatchObject({ code: 'invalid_configuration' });
    return new URL(fetch.mock.lastCall![0]).host;
  };
  expect(await hostFor({})).toBe('registry.opentofu.org');
  await here.startWorker();
  expect(await hostFor({})).toBe('registry.terraform.io');
  expect(await hostFor({ engine: 'opentofu' })).toBe('registry.opentofu.org');
  fetch.mockRestore();
});
