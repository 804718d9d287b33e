import { Agent, type buildConnector, type Dispatcher, fetch, Pool, ProxyAgent, setGlobalDispatcher } from 'undici';
import { ProxyError } from './failure.js';
import { proxyFor } from './proxy-choice.js';

export type Fetch = (url: string | URL, init: RequestInit) => Promise<Response>;

/** Sends a request through its proxy, if it has one and `check` does not reject. The environment is read each time. */
export function withProxies(direct: Dispatcher, check?: (origin: URL) => Promise<void>): Dispatcher {
  const agents = new Map<string, ProxyAgent>();
  return direct.compose((dispatch) => (options, handler) => {
    const origin = new URL(options.origin ?? '');
    const proxy = proxyFor(origin);
    if (!proxy) return dispatch(options, handler);
    const agent = agents.get(proxy.href) ?? agentFor(proxy);
    agents.set(proxy.href, agent);
    Promise.resolve(check?.(origin))
      .then(() => agent.dispatch(options, handler))
      .catch((error: Error) => handler.onError?.(error));
    return true;
  });
}

export function fetchWith(dispatcher: Dispatcher): Fetch {
  return (url, init) => fetch(url, { ...(init as Parameters<typeof fetch>[1]), dispatcher }) as Promise<Response>;
}

const unrestricted = withProxies(new Agent());

/** For an address that whoever runs this process chose, so that none is closed. */
export const unrestrictedFetch = fetchWith(unrestricted);

/** Makes Node's own `fetch`, which the client and the sign-in libraries call, do as `unrestrictedFetch` does. */
export function useProxiesGlobally(): void {
  setGlobalDispatcher(unrestricted);
}

function agentFor(proxy: URL): ProxyAgent {
  return new ProxyAgent({
    uri: proxy.href,
    // Most proxies allow CONNECT only to port 443.
    proxyTunnel: false,
    factory(origin, options) {
      const { connect, ...others } = options as { connect: buildConnector.connector };
      // Left with the socket's own error, undici would dial a proxy that hangs up again and again.
      const naming: buildConnector.connector = (target, done) =>
        connect(target, (...result) => (result[0] ? done(failureOf(proxy, result[0]), null) : done(...result)));
      return new Pool(origin, { ...others, connect: naming });
    },
  });
}

function failureOf({ host }: URL, cause: NodeJS.ErrnoException): ProxyError {
  const status = /^Proxy response \((\d+)\)/.exec(cause.message)?.[1];
  return status
    ? new ProxyError(`the proxy ${host} answered with status ${status}`, { status: Number(status) })
    : new ProxyError(`${cause.code ?? cause.message}, by way of the proxy ${host}`, { reason: cause.code });
}
