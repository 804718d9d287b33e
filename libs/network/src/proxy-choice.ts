import { LOOPBACK_RANGES } from './closed-ranges.js';
import { contains } from './contains.js';
import { ProxyError } from './failure.js';
import { parseRule } from './rule.js';

/**
 * The proxy that the environment names for a URL. The rules are Go's, so that stackd and its engines agree. Those of
 * undici's EnvHttpProxyAgent know no ranges, and would send the calls of `stackd dev` to itself through the proxy.
 */
export function proxyFor(url: URL, env = process.env): URL | undefined {
  const read = (name: string): string => (env[name] || env[name.toLowerCase()] || '').trim();
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const given = read(variable);
  if (!given) return undefined;

  const host = withoutBrackets(url.hostname);
  if (host === 'localhost' || contains(LOOPBACK_RANGES, host)) return undefined;
  const exemptions =
    read('NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (exemptions.some((entry) => exempts(entry, host, portOf(url)))) return undefined;

  const proxy = given.includes('://') ? given : `http://${given}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // Not quoted, since it may hold a password.
  throw new ProxyError(`${variable} must be an http:// or https:// URL`);
}

export function portOf({ port, protocol }: Pick<URL, 'port' | 'protocol'>): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, '$1');
}

function exempts(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [rule] = parseRule(withoutBrackets(entry));
  if (rule) return (rule.port ?? port) === port && contains([rule.range], host);
  const [domain = '', onlyPort = port] = entry.replace(/^\*\./, '.').split(':');
  return (
    Number(onlyPort) === port && (domain.startsWith('.') ? host : `.${host}`).endsWith(domain.replace(/^\.?/, '.'))
  );
}
