import { beforeAll, describe, expect, it } from 'vitest';
import { serve } from '../../../libs/sources/test/support.js';
import { type TestServer, useServers } from './support/server.js';
import { pack, stackUsing } from './support/uploads.js';

const servers = useServers();
let server: TestServer;

beforeAll(async () => {
  server = await servers.start(await servers.newSettings({ network: {} }));
  await server.call('POST /v1/stacks', { json: { name: 'shop' } });
});

const WAYS: Record<string, (url: string) => Promise<unknown>> = {
  'an upload': async (url) => {
    const request = { body: await pack(stackUsing(`${url}/app.zip`)), headers: { 'content-type': 'application/gzip' } };
    return (await server.call('POST /v1/stacks/shop/configurations', request)).body.diagnostics;
  },
  'a git connection': async (url) => {
    const json = { repository: `${url}/acme/infra`, host: 'gitlab', token: 'token', secret: 's'.repeat(32) };
    return (await server.call('PUT /v1/stacks/shop/git', { json })).body.detail;
  },
  'a webhook': async (url) => {
    await server.call('POST /v1/webhooks', { json: { name: 'chat', url, secret: `whsec_${'A'.repeat(32)}` } });
    await server.call('POST /v1/webhooks/chat/test');
    const result = async () => (await server.call('GET /v1/webhooks/chat/deliveries')).body.items[0].lastResult;
    await expect.poll(result).not.toBeNull();
    return result();
  },
};

describe("the server's own machine", () => {
  it.each(Object.keys(WAYS))('is not called for %s', async (way) => {
    const { url, host, requests } = await serve((_, response) => response.end());
    expect(JSON.stringify(await WAYS[way]!(url))).toContain(`--allow-network ${host}`);
    expect(requests).toEqual([]);
  });
});
