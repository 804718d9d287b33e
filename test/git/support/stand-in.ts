import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { serveOnLoopback } from '../../support/loopback.js';
import { localRepository } from './repository.js';

export const OWN_USER = 7;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
  /** Served a page at a time. */
  list?: unknown[];
}

export type HostState = ReturnType<typeof newState>;
export type Happening = { push: string; sha: string } | { pullRequest: number };

/** What sets one host's documented API apart from the other's. */
export interface Dialect {
  name: 'github' | 'gitlab';
  path: string;
  /** By a pattern for the method and the path. */
  routes(state: HostState): Record<string, (json: any, ...groups: string[]) => Reply>;
  rateLimited(resetAt: number): Reply;
  delivery(happening: Happening, secret: string): { headers: Record<string, string>; body: string };
}

function newState() {
  let lastId = 100;
  const comments: { id: number; on: number; author: number; body: string }[] = [];
  return {
    repository: localRepository(),
    pulls: new Map<number, { branch: string; target?: string; fork?: boolean; closed?: boolean }>(),
    statuses: [] as { sha: string; name: string; state: string; description: string; url?: string }[],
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

  function answer(route: string, authorization: string | undefined, body: Buffer): Reply {
    if (authorization !== `Bearer ${token}`)
      return { status: 401, json: { message: `Bad credentials: ${authorization}` } };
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
      return password === token ? state.repository.serve(request, body, response) : response.writeHead(401).end();
    }
    const reply = host.intercept(route, answer(route, authorization, body));
    if (!reply) return undefined;
    const { status = 200, headers, json } = reply.list ? pageOf(reply.list, address) : reply;
    return response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
  });
  return Object.assign(host, { url: `${url}/${dialect.path}` });
}

export const NOT_FOUND = { status: 404, json: { message: 'Not Found' } };

function pageOf(list: unknown[], address: URL): Reply {
  const size = Math.min(Number(address.searchParams.get('per_page') ?? 20), 100);
  const page = Number(address.searchParams.get('page') ?? 1);
  const link = (to: number, rel: string) =>
    `<${address.origin}${address.pathname}?per_page=${size}&page=${to}>; rel="${rel}"`;
  const links = [link(1, 'first'), ...(page * size < list.length ? [link(page + 1, 'next')] : [])];
  return { json: list.slice((page - 1) * size, page * size), headers: { link: links.join(', ') } };
}
