import { posix } from 'node:path';
import { leavesRoot, normalise } from '../archive/entry.js';

const MAX_LENGTH = 8192;

const HOST = String.raw`(?:localhost|[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)+)(?::\d+)?`;
const MODULE = new RegExp(String.raw`^(?:(${HOST})/)?(\w[\w-]*/\w[\w-]*/[\da-z]+)$`, 'iu');
const COMPONENT = new RegExp(String.raw`^(?:${HOST}/)?[\w-]+/[\w-]+$`, 'u');
const SHORTHAND = /^(github\.com|gitlab\.com|bitbucket\.org)\/([^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/;
const SCP_LIKE = /^(\w[\w.-]*)@(\w[\w.-]*):(.+)$/;

export type PackageAddress = Readonly<
  | { kind: 'registry'; host?: string; module: string }
  | { kind: 'git'; repository: Repository; ref?: string }
  | { kind: 'http'; url: URL; isArchive?: boolean }
>;

export interface ParsedAddress {
  readonly package: PackageAddress;
  readonly subdirectory: string;
}

export interface Repository {
  /** It may hold a user and a password. */
  readonly url: URL;
  /** Written as `user@host:path`, whose path is relative to the user's home, unlike that of an `ssh://` URL. */
  readonly scpLike: boolean;
}

/** Splits a remote source into its package and the folder within it. No error quotes a password or a query. */
export function parseAddress(text: string): ParsedAddress {
  if (text.length > MAX_LENGTH) throw new Error(`The address is longer than ${MAX_LENGTH} characters.`);
  if (/^[^/]*\/\/[^/?#]*:[^/?#]*[/?#].*@/.test(text.replace(/[?&]ref=[^&]*/, '?'))) {
    throw new Error('The address is ambiguous. Percent-encode "/", "?" and "#" in a password, and "@" in a path.');
  }
  const [, getter, rest = '', query = ''] = /^(?:([a-z\d]+)::)?([^?]*)(\?.*)?$/is.exec(text) ?? [];
  const [location = '', ...folders] = rest.split(/(?<!:|:\/)\/\//);
  const within = (found: PackageAddress, folder = ''): ParsedAddress => ({
    package: found,
    subdirectory: joinSubdirectories(folder, ...folders),
  });

  const [, forge, repository, folder] = SHORTHAND.exec(location) ?? [];
  // GitLab also has a module registry.
  const isRegistry = forge === 'gitlab.com' && !getter && MODULE.test(location + query);
  if (forge && !isRegistry && (getter ?? 'git') === 'git')
    return within(gitAddress(`https://${forge}/${repository}.git`, query), folder);
  if (getter === 'git' || (!getter && SCP_LIKE.test(location))) return within(gitAddress(location, query));
  if (getter) throw unsupported(`Sources of the kind "${getter}::" are`);
  if (/^https?:\/\//i.test(location)) return within({ kind: 'http', url: parseUrl(location + query) });

  const [, host, module] = MODULE.exec(location + query) ?? [];
  if (module) return within({ kind: 'registry', host: host?.toLowerCase(), module });
  if (COMPONENT.test(location)) throw unsupported("Component configurations in HCP Terraform's private registry are");
  throw unsupported(`The source ${JSON.stringify(location.replace(/^(\w+:\/\/)?.*@/s, '$1'))} is`);
}

export function joinSubdirectories(...parts: string[]): string {
  const subdirectory = normalise(posix.join('.', ...parts));
  if (leavesRoot(subdirectory)) throw new Error('The folder after "//" lies outside the package.');
  return subdirectory;
}

export function parseRepository(text: string): Repository {
  const [, user, host, path] = SCP_LIKE.exec(text) ?? [];
  return { url: parseUrl(path ? `ssh://${user}@${host}/${path}` : text), scpLike: path !== undefined };
}

function gitAddress(location: string, query: string): PackageAddress {
  // `+` is no space here: tags such as v1.0.0+build have it.
  const parameters = new URLSearchParams(query.replaceAll('+', '%2B'));
  for (const name of parameters.keys()) {
    if (name === 'sshkey') throw new Error('An SSH key may not be in an address. Ask the operator to set sshKeyFile.');
    // Only one commit's files are kept, so `depth` cannot change the result.
    if (name !== 'ref' && name !== 'depth') throw new Error('A git address takes only "ref" and "depth" after "?".');
  }
  const ref = parameters.get('ref') || undefined;
  if (ref !== undefined && /^[-+]|[\p{Cc}\s:*?[\\^~]|\.\.|@\{/u.test(ref)) {
    throw new Error(`The ref ${JSON.stringify(ref)} is not the name of a branch, a tag or a commit.`);
  }
  return { kind: 'git', repository: parseRepository(location), ref };
}

function parseUrl(text: string): URL {
  if (!URL.canParse(text)) throw new Error('The address is no valid URL.');
  return new URL(text);
}

function unsupported(subject: string): Error {
  return new Error(`${subject} not supported. Use a registry module, a git repository or an HTTPS archive.`);
}
