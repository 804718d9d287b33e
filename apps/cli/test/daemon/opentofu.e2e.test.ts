import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { strToU8, zipSync } from 'fflate';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { temporaryDirectory, writeStackFiles } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';
import { downloadedEngines, ensureOpenTofu, PLATFORM } from '../../src/daemon/dev/opentofu.js';

const archive = zipSync({ LICENSE: strToU8('text'), tofu: strToU8(`#!/bin/sh\nexec "${tools.tofu}" "$@"\n`) });
const sha256 = { [PLATFORM]: createHash('sha256').update(archive).digest('hex') };
let requests: number;
let programs: string;

const server = createServer((request, response) => {
  requests++;
  if (request.url === `/v1.11.5/tofu_1.11.5_${PLATFORM}.zip`) response.writeHead(302, { location: '/asset' }).end();
  else if (request.url === '/asset') response.end(archive);
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const release = { version: '1.11.5', baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, sha256 };
const provide = (changes = {}) => ensureOpenTofu(programs, () => {}, { ...release, ...changes });

afterAll(() => void server.close());
beforeEach(() => {
  requests = 0;
  programs = temporaryDirectory();
});

it('downloads a release once, and gives a program that runs', async () => {
  const program = await provide();
  expect(await identifyEngine(program)).toMatchObject({ name: 'opentofu' });
  requests = 0;
  expect(await provide()).toBe(program);
  expect(requests).toBe(0);
});

it('keeps an earlier download beside it, and makes do with that if need be', async () => {
  const earlier = `${await writeStackFiles({ 'opentofu-1.11.0/tofu': '' }, programs)}/opentofu-1.11.0/tofu`;
  expect(await downloadedEngines(programs, () => {}, { ...release, version: '1.11.99' })).toEqual([earlier]);
  expect(await downloadedEngines(programs, () => {}, release)).toEqual([await provide(), earlier]);
});

it('keeps nothing of a download whose checksum differs', async () => {
  await expect(provide({ sha256: { [PLATFORM]: '0'.repeat(64) } })).rejects.toThrow(/SHA-256 .* discarded/);
  expect(readdirSync(programs)).toEqual([]);
});

it('says how to do without a download that fails', async () => {
  await expect(provide({ version: '1.11.99' })).rejects.toThrow(/status 404.*\n.*--engine/);
});

it('downloads nothing for a platform that has no checksum', async () => {
  await expect(provide({ sha256: {} })).rejects.toThrow(`no download for ${PLATFORM}`);
  expect(requests).toBe(0);
});
