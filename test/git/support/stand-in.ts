import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { ConnectGit } from '#contracts';
import { serveOnLoopback } from '../../support/loopback.js';
import { localRepository } from './repository.js';

export const OWN_USER = 7;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
  /** Served a page at a time. */
  list?: unknown[];
  /** A request for a larger page fails. */
  maxPageSize?: number;
}

export type HostState = ReturnType<typeof newState>;
export type Happening = { push: string; sha: string } | { pullRequest: number };

/** What sets one host's documented API apart from the other's. */
export interface Dialect {
  name: 'github' | 'gitlab';
  path: string;
  /** By a pattern for the method and the path. */
  routes(state: HostState): Record<string, (json: any, ...groups: string[]) => Reply>;
  /** In place of the host's token. `refusal` sees each request, and a fetch by git as the route `GIT`. */
  app?: { credentials: Pick<ConnectGit, 'app'>; refusal(route: string, credential: string): Reply | undefined };
  rateLimited(resetAt: number): Reply;
  delivery(happening: Happening, secret: string): { headers: Record<string, string>; body: string };
}

export interface Pull {
  branch: string;
  target?: string;
  fork?: boolean;
  closed?: boolean;
  /** The host lists no more files than this. */
  diffLimit?: number;
  /** What GitLab has yet to make for a new merge request. */
  awaits?: 'diff' | 'pipeline';
}

function newState() {
  let lastId = 100;
  const comments: { id: number; on: number; author: number; body: string }[] = [];
  return {
    repository: localRepository(),
    pulls: new Map<number, Pull>(),
    statuses: [] as {
      sha: string;
      name: string;
      state: string;
      description: string;
      url?: string;
      pipeline?: number;
    }[],
    /** GitLab's, the oldest first. */
    pipelines: [] as { id: number; sha: string; ref: string; source: string }[],
    comments,
    addComment: (on: number, author: number, body: string) => {
      comments.push({ id: ++lastId, on, author, body });
      return lastId;
    },
  };
}

/** A git host on the loopback interface, with one repository. */
export async function startStandIn(dialect: Dialect) {
  const state = newState();
  const token = `token-${randomBytes(8).toString('hex')}`;
  const host = {
    ...state,
    token,
    requests: [] as { route: string; at: number }[],
    /** In seconds since the epoch. */
    limitedUntil: 0,
    /** Sees each answer to an API request before it is sent. Null sends none. */
    intercept: (_route: string, reply: Reply): Reply | null => reply,
  };

  function refusal(route: string, credential = ''): Reply | undefined {
    if (dialect.app) return dialect.app.refusal(route, credential);
    return credential === token
      ? undefined
      : { status: 401, json: { message: `Bad credentials: Bearer ${credential}` } };
  }

  function answer(route: string, authorization: string | undefined, body: Buffer): Reply {
    const refused = refusal(route, /^bearer (.*)/i.exec(authorization ?? '')?.[1]);
    if (refused) return refused;
    if (Date.now() < host.limitedUntil * 1000) return dialect.rateLimited(host.limitedUntil);
    for (const [pattern, handle] of Object.entries(dialect.routes(state))) {
      const match = new RegExp(`^${pattern}$`).exec(route);
      if (match)
        return handle(body.length > 0 && JSON.parse(body.toString()), ...match.slice(1).map(decodeURIComponent));
    }
    return NOT_FOUND;
  }

  const url = await serveOnLoopback(async (request, response) => {
    const address = new URL(request.url!, url);
    const route = `${request.method} ${address.pathname}`;
    const { authorization } = request.headers;
    const body = await buffer(request);
    host.requests.push({ route: route + address.search, at: Date.now() });
    if (address.pathname.startsWith(`/${dialect.path}.git/`)) {
      const password = atob(authorization?.slice('Basic '.length) ?? '').split(':')[1];
      return refusal('GIT', password) ? response.writeHead(401).end() : state.repository.serve(request, body, response);
    }
    const reply = host.intercept(route, answer(route, authorization, body));
    if (!reply) return undefined;
    const { status = 200, headers, json } = reply.list ? pageOf(reply.list, address, reply.maxPageSize) : reply;
    return response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
  });
  return Object.assign(host, { url: `${url}/${dialect.path}` });
}

export const NOT_FOUND = { status: 404, json: { message: 'Not Found' } };

function pageOf(list: unknown[], address: URL, maxPageSize = Infinity): Reply {
  const size = Math.min(Number(address.searchParams.get('per_page') ?? 20), 100);
  if (size > maxPageSize) return { status: 500, json: { message: '500 Internal Server Error' } };
  const page = Number(address.searchParams.get('page') ?? 1);
  const link = (to: number, rel: string) =>
    `<${address.origin}${address.pathname}?per_page=${size}&page=${to}>; rel="${rel}"`;
  const hasMore = page * size < list.length;
  const links = [link(1, 'first'), ...(hasMore ? [link(page + 1, 'next')] : [])];
  const headers = { link: links.join(', '), 'x-next-page': hasMore ? String(page + 1) : '' };
  return { json: list.slice((page - 1) * size, page * size), headers };
}
