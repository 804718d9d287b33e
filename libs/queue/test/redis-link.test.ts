import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createServer } from 'node:tls';
import { expect, it, onTestFinished } from 'vitest';
import { openRedis } from '../src/redis-link.js';

it('names the host in its TLS handshake', async () => {
  const names: string[] = [];
  const server = createServer({
    SNICallback(name, answer) {
      names.push(name);
      answer(new Error('This server has no certificate.'));
    },
  });
  await once(server.listen(0, 'localhost'), 'listening');
  onTestFinished(() => void server.close());
  await expect(openRedis(`rediss://localhost:${(server.address() as AddressInfo).port}`)).rejects.toThrow(/TLS|SSL/);
  expect(names).toEqual(['localhost']);
});
