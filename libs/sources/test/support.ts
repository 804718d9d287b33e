import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { AddressPolicy } from '#network';
import { SourceSettings } from '../src/settings.js';

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

/** A folder that lasts for one test. */
export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'stackd test ')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

export function git(folder: string, ...args: string[]) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** A loopback server that lasts for one test. */
export async function serve(listener: RequestListener) {
  const requests: IncomingMessage[] = [];
  const server = createServer(listener).on('request', (request) => requests.push(request));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, requests, server };
}

/** Becomes this test's HTTPS_PROXY, and gives one answer to every CONNECT. */
export async function serveProxy(answer: number | 'hang up') {
  const { url, server } = await serve((_, response) => response.writeHead(405).end());
  const tunnels: string[] = [];
  server.on('connect', (request, socket) => {
    tunnels.push(request.url!);
    socket.on('error', () => {}).end(answer === 'hang up' ? '' : `HTTP/1.1 ${answer} No\r\nContent-Length: 0\r\n\r\n`);
  });
  vi.stubEnv('HTTPS_PROXY', url);
  return { port: new URL(url).port, tunnels };
}

export type Route = Uint8Array | { json: unknown } | { status: number; headers?: Record<string, string> };

export function serveRoutes(routes: Record<string, Route>, { token }: { token?: string } = {}) {
  return serve((request, response) => {
    if (token && request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end();
    const route = routes[request.url!.split('?')[0]!] ?? { status: 404 };
    if (route instanceof Uint8Array) response.end(route);
    else if ('json' in route) response.setHeader('content-type', 'application/json').end(JSON.stringify(route.json));
    else response.writeHead(route.status, route.headers).end();
  });
}

export async function failureOf(work: Promise<unknown>): Promise<any> {
  return work.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error: unknown) => error,
  );
}

export const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'4d7a'.repeat(16)}\nsize 12345\n`;

/** Default settings, except that the tests' servers on loopback are open. */
export function sourceAccess({ allow = ['localhost'], ...settings }: Record<string, any> = {}) {
  return { ...SourceSettings.parse(settings), addresses: new AddressPolicy({ allow, deny: [] }) };
}
