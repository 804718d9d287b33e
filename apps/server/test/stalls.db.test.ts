import { randomBytes } from 'node:crypto';
import { on, once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { ProbeModule } from './support/probe.js';
import { ADMIN_TOKEN, useServers, type TestServer } from './support/server.js';
import { pack, upload, VALID } from './support/uploads.js';

const STALL_MS = 2000;
const UPLOAD = 'POST /v1/stacks/shop/configurations';
const servers = useServers();
let server: TestServer;
let patient: TestServer;

beforeAll(async () => {
  patient = await servers.start(await servers.newSettings({ stallSeconds: 3600 }));
  server = await servers.start({ ...patient.settings, stallSeconds: STALL_MS / 1000 }, ProbeModule);
  await server.call('POST /v1/stacks', { json: { name: 'shop' } });
});

function open(start: string, { url } = server) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(start);
  return socket;
}

const head = (route: string, type = 'json', length = 0) =>
  `${route} HTTP/1.1\r\nHost: stackd\r\nConnection: close\r\nAuthorization: Bearer ${ADMIN_TOKEN}\r\n` +
  `Content-Type: application/${type}\r\nContent-Length: ${length}\r\n\r\n`;

function spoolFiles() {
  return readdirSync('/proc/self/fd')
    .map((descriptor) => `/proc/self/fd/${descriptor}`)
    .filter((file) => {
      try {
        return /stackd-spool-.* \(deleted\)/.test(readlinkSync(file));
      } catch {
        return false;
      }
    });
}

it('keeps uploads that stall out of the way of others, and sealed, until their clients leave', async () => {
  const stalled = Array.from({ length: 6 }, () => open(head(UPLOAD, 'gzip', 1e7) + 'secret'.repeat(4e5), patient));
  await expect.poll(() => spoolFiles().filter((file) => readFileSync(file).length > 2e6)).toHaveLength(6);
  expect(readFileSync(spoolFiles()[0]!).includes('secret')).toBe(false);
  expect((await upload(patient, 'shop', await pack({ ...VALID, noise: randomBytes(3e6) }))).status).toBe(201);
  for (const socket of stalled) socket.destroy();
  await expect.poll(spoolFiles).toEqual([]);
});

describe.concurrent('a connection is closed', () => {
  let id: string;
  // Ahead of the tests: this keeps the process so busy that a steady upload beside it would stall.
  beforeAll(async () => {
    ({ id } = (await upload(patient, 'shop', await pack({ ...VALID, noise: randomBytes(16e6) }))).body);
  });

  it.for([
    ['before its request', ''],
    ['in its headers', 'GET /healthz HTTP/1.1\r\nHost: stackd\r\n'],
  ])('that stalls %s', async ([, start], { expect }) => {
    expect(await text(open(start!))).toMatch(/^HTTP\/1.1 408/);
  });

  it.for([
    ['a JSON body', `${head('POST /v1/stacks', 'json', 100)}{`],
    ["a stranger's body", head('POST /v1/git/hooks/unknown', 'json', 100)],
    ['an upload', head(UPLOAD, 'gzip', 1e7) + 'x'.repeat(3e6)],
  ])('that stalls in %s', async ([, start], { expect }) => {
    expect(await text(open(start!))).toMatch(/^HTTP\/1.1 408.*"code":"request_timeout"/s);
    await expect.poll(spoolFiles).toEqual([]);
  });

  it('that stops reading a download', async ({ expect }) => {
    const socket = open(head(`GET /v1/stacks/shop/configurations/${id}/archive`));
    for await (const [{ url }, response] of on(server.app.getHttpServer(), 'request')) {
      if (!url.includes(id)) continue;
      await once(response, 'close');
      expect([response.statusCode, response.writableEnded]).toEqual([200, false]);
      break;
    }
    socket.destroy();
  });

  it('neither during a slow but steady upload, nor during a quiet event stream', async ({ expect }) => {
    const archive = await pack(VALID);
    const stream = open(head('GET /v1/endless')).resume();
    const socket = open(head(UPLOAD, 'gzip', archive.length));
    const step = Math.ceil(archive.length / 20);
    for (let sent = 0; sent < archive.length; sent += step) {
      socket.write(archive.subarray(sent, sent + step));
      await sleep(STALL_MS / 8);
    }
    expect(await text(socket)).toMatch(/^HTTP\/1.1 201/);
    expect([stream.bytesRead > 0, stream.readableEnded]).toEqual([true, false]);
    stream.destroy();
  });
});
