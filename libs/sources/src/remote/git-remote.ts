import path from 'node:path';
import type { SourceSettings } from '../settings.js';
import type { Repository } from './address.js';
import { basicAuthorization, displayUrl, isLoopback } from './http-client.js';

// No configuration, agent or default key: the server's own identity must not serve its users.
const SSH_COMMAND =
  'ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes -o IdentityAgent=none ' +
  '-i "$STACKD_SSH_KEY_FILE"';

/** How git reaches one repository. Only `location` may go on a command line. */
export interface GitRemote {
  readonly location: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly authorization?: string;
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

function authorizationFor(url: URL, { credentials }: SourceSettings): string | undefined {
  const { token, username, password = token } = credentials[url.host] ?? {};
  if (url.password || (url.username && !password)) {
    return basicAuthorization(decodeURIComponent(url.username), decodeURIComponent(url.password));
  }
  // Git hosts take a token as the password, most of them with any user.
  return password && basicAuthorization(username ?? 'x-access-token', password);
}
