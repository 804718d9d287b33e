import path from 'node:path';
import type { SourceAccess, SourceSettings } from '../settings.js';
import type { Repository } from './address.js';
import { basicAuthorization, displayUrl, isLoopback } from './http-client.js';
import { ClosedAddressError, isTransientCode, portOf, proxyFor, TransientError } from '#network';

// No configuration, agent or default key: the server's own identity must not serve its users.
const SSH_COMMAND =
  'ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes -o IdentityAgent=none ' +
  '-o "HostName=$STACKD_SSH_ADDRESS" -o "HostKeyAlias=$STACKD_SSH_HOST" -i "$STACKD_SSH_KEY_FILE"';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'ssh:': 22 };

/** How git reaches one repository. Only `location` may go on a command line. */
export interface GitRemote {
  readonly location: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly authorization?: string;
  /** `HOST:PORT:ADDRESSES`, which takes the place of curl's own lookup. */
  readonly resolve?: string;
  /** It may hold a password. */
  readonly proxy?: string;
}

/** Without a password. An SSH user is no secret, whereas an HTTPS user is often a token. */
export function locationOf({ url, scpLike }: Repository): string {
  if (url.protocol !== 'ssh:') return displayUrl(url);
  const authority = url.username ? `${url.username}@${url.host}` : url.host;
  return scpLike ? `${authority}:${decodeURIComponent(url.pathname.slice(1))}` : `ssh://${authority}${url.pathname}`;
}

/** Throws if the settings do not allow the repository. */
export function gitRemote(repository: Repository, settings: SourceSettings): GitRemote {
  const { url } = repository;
  const location = locationOf(repository);
  const protocol = url.protocol.slice(0, -1);
  const environment = { GIT_ALLOW_PROTOCOL: protocol };

  if (protocol === 'https' || (protocol === 'http' && isLoopback(url))) {
    return { location, environment, authorization: authorizationFor(url, settings) };
  }
  if (protocol === 'ssh') {
    const keyFile = settings.credentials[url.host]?.sshKeyFile;
    if (!keyFile) throw new Error(`There is no SSH key for ${url.host}. Use HTTPS, or ask the operator to set one.`);
    if (!/^(\w[\w.-]*)?$/.test(url.username)) throw new Error('The SSH user in the address is no valid name.');
    const ssh = { GIT_SSH_COMMAND: SSH_COMMAND, GIT_SSH_VARIANT: 'ssh', STACKD_SSH_KEY_FILE: path.resolve(keyFile) };
    return { location, environment: { ...environment, ...ssh } };
  }
  if (protocol !== 'file') throw new Error(`Git over ${protocol}:// is not supported. Use HTTPS or SSH.`);
  if (settings.allowLocalGit) return { location, environment };
  throw new Error('This server does not read repositories on its own disk. Use HTTPS or SSH.');
}

/** A remote to fetch from: git connects only to addresses that were checked, and looks up no name itself. */
export async function pinnedRemote(repository: Repository, settings: SourceAccess): Promise<GitRemote> {
  const remote = gitRemote(repository, settings);
  const { protocol, hostname, port: given } = repository.url;
  if (protocol === 'file:') return remote;
  const proxy = protocol === 'ssh:' ? undefined : proxyFor(repository.url);
  if (proxy) {
    await settings.addresses.checkForProxy(repository.url);
    return { ...remote, proxy: withPort(proxy) };
  }
  const port = Number(given || DEFAULT_PORTS[protocol]);
  const found = await settings.addresses.resolve(hostname, port).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof ClosedAddressError) throw error;
    const message = `The host of ${remote.location} was not found (${error.code}).`;
    throw isTransientCode(error.code) ? new TransientError(message) : new Error(message);
  });
  if (protocol === 'ssh:') {
    // As known_hosts names it.
    const host = hostname.replace(/^\[|\]$/g, '');
    const ssh = {
      STACKD_SSH_ADDRESS: found[0]?.address ?? '',
      STACKD_SSH_HOST: port === DEFAULT_PORTS[protocol] ? host : `[${host}]:${port}`,
    };
    return { ...remote, environment: { ...remote.environment, ...ssh } };
  }
  if (hostname.startsWith('[')) return remote;
  const addresses = found.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  return { ...remote, resolve: `${hostname}:${port}:${addresses.join()}` };
}

/** A URL leaves out port 80, and curl would then take 1080. */
function withPort(proxy: URL): string {
  const login = proxy.username && `${proxy.username}:${proxy.password}@`;
  return `${proxy.protocol}//${login}${proxy.hostname}:${portOf(proxy)}`;
}

function authorizationFor(url: URL, { credentials }: SourceSettings): string | undefined {
  const { token, username, password = token } = credentials[url.host] ?? {};
  if (url.password || (url.username && !password)) {
    return basicAuthorization(decodeURIComponent(url.username), decodeURIComponent(url.password));
  }
  // Git hosts take a token as the password, most of them with any user.
  return password && basicAuthorization(username ?? 'x-access-token', password);
}
