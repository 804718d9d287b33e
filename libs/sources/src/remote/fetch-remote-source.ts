import { createHash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { REGISTRY_HOSTS } from '#contracts';
import { retrying } from '#network';
import type { RemoteSource } from '#stacks';
import { normalise } from '../archive/entry.js';
import { packExclusively } from '../archive/packing-queue.js';
import { type Member, writeArchive } from '../archive/write.js';
import { isLfsPointer, placeholder } from '../missing-files.js';
import type { SourceAccess } from '../settings.js';
import {
  joinSubdirectories,
  type PackageAddress,
  parseAddress,
  type ParsedAddress,
  type Repository,
} from './address.js';
import { GitCheckout } from './git.js';
import { locationOf } from './git-remote.js';
import { archiveFormatOf, downloadArchive, withoutDirectives } from './http-archive.js';
import { displayUrl, HttpClient } from './http-client.js';
import { resolveIndirection, resolveModule } from './module-registry.js';

const MAX_INDIRECTIONS = 3;
/** In HCP Terraform, this stands for the host that runs the configuration. */
const GENERIC_HOST = 'localterraform.com';

export interface FetchedSource {
  /** Fit for a folder's name. It differs between packages, and is the same for every version of one. */
  readonly name: string;
  /** The package's address and version, without credentials. */
  readonly label: string;
  /** The version that a registry chose. */
  readonly version?: string;
  /** The source's folder within the archive: `.` for its root. */
  readonly subdirectory: string;
  /** The whole package as a .tar.gz. */
  readonly archive: Uint8Array;
}

interface Fetchers {
  readonly http: HttpClient;
  readonly checkOut: (repository: Repository, ref?: string) => Promise<Member[]>;
}

interface Fetched {
  /** To be called once. Until then, the files take no memory. */
  readonly unpack: () => Promise<Member[]>;
  readonly subdirectory: string;
}

interface Files {
  readonly members: readonly Member[];
  readonly subdirectory: string;
}

/**
 * Fetches a registry module, a git repository or an archive. The message of any error is fit to show to users. A
 * TransientError says that the source may be sound.
 */
export async function fetchRemoteSource(source: RemoteSource, settings: SourceAccess): Promise<FetchedSource> {
  const { package: address, subdirectory } = parseAddress(source.address);
  if (address.kind !== 'registry' && source.version !== undefined) {
    throw new Error('Only a registry module takes a version. For a git repository, add "?ref=" to its address.');
  }
  const signal = AbortSignal.timeout(Math.ceil(settings.timeLimitSeconds * 1000));
  const scratch = await mkdtemp(path.join(tmpdir(), 'stackd-source-'));
  const fetchers: Fetchers = {
    http: new HttpClient(settings.addresses.fetch, signal, settings.credentials),
    checkOut: (repository, ref) =>
      retrying(() => new GitCheckout(scratch, settings, signal).members(repository, ref), signal),
  };
  try {
    const { identity, label, version, location } = await identify(address, source, settings, fetchers.http);
    const fetched = await filesAt(location.package, [location.subdirectory, subdirectory], fetchers);
    return { name: nameOf(identity), label, version, ...(await packExclusively(pack, fetched)) };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function pack(fetched: Fetched): Promise<Pick<FetchedSource, 'subdirectory' | 'archive'>> {
  const { members, subdirectory } = unwrap({ ...fetched, members: await fetched.unpack() });
  const marked = members.map((each) => (isLfsPointer(each) ? placeholder(each.path, 'lfs-pointer') : each));
  return { subdirectory, archive: await writeArchive(marked) };
}

async function identify(
  address: PackageAddress,
  { version: constraint }: RemoteSource,
  settings: SourceAccess,
  http: HttpClient,
): Promise<{ identity: string; label: string; version?: string; location: ParsedAddress }> {
  const itself = { package: address, subdirectory: '.' };
  if (address.kind === 'http') {
    const identity = displayUrl(address.url) + withoutDirectives(address.url).search;
    return { identity, label: displayUrl(address.url), location: itself };
  }
  if (address.kind === 'git') {
    const identity = `git::${locationOf(address.repository)}`;
    return { identity, label: address.ref ? `${identity}?ref=${address.ref}` : identity, location: itself };
  }
  const [host, module] = [registryFor(address.host, settings), address.module];
  const { version, location } = await resolveModule(http, { host, module }, constraint);
  // Only the host as written counts, so that a change of the default registry moves no module's folder.
  const identity = address.host ? `${address.host}/${module}` : module;
  return { identity, label: `${identity}@${version}`, version, location };
}

function registryFor(written: string | undefined, { defaultRegistry, engine = 'opentofu' }: SourceAccess): string {
  if (written !== GENERIC_HOST) return written ?? defaultRegistry ?? REGISTRY_HOSTS[engine];
  if (defaultRegistry) return defaultRegistry;
  throw new Error(
    `${GENERIC_HOST} is no real host. Write your registry's own, such as app.terraform.io, or set --default-registry.`,
  );
}

/** Each indirection adds its own folder to the front of `folders`. */
async function filesAt(address: PackageAddress, folders: string[], fetchers: Fetchers, hops = 0): Promise<Fetched> {
  const subdirectory = joinSubdirectories(...folders);
  if (address.kind === 'registry') throw new Error('The host named a registry module in place of its files.');
  if (address.kind === 'git') {
    const members = await fetchers.checkOut(address.repository, address.ref);
    return { unpack: async () => members, subdirectory };
  }
  const format = archiveFormatOf(address.url);
  if (format || address.isArchive)
    return { unpack: await downloadArchive(fetchers.http, address.url, format), subdirectory };

  if (hops === MAX_INDIRECTIONS) throw new Error(`${displayUrl(address.url)} keeps naming other addresses.`);
  const next = parseAddress(await resolveIndirection(fetchers.http, address.url));
  return filesAt(next.package, [next.subdirectory, ...folders], fetchers, hops + 1);
}

/** `//*` means the one folder around all files. It is taken off, since its name usually holds the version. */
function unwrap({ members, subdirectory }: Files): Files {
  const [first, ...rest] = subdirectory.split('/');
  if (first !== '*') return { members, subdirectory };
  const inner = members
    .map((member) => ({ member, names: normalise(member.path).split('/') }))
    .filter(({ names }) => names.length > 1);
  if (new Set(inner.map(({ names }) => names[0])).size !== 1) {
    throw new Error('"//*" needs a package with exactly one folder at its top. Name the folder instead.');
  }
  return {
    members: inner.map(({ member, names }) => ({ ...member, path: names.slice(1).join('/') })),
    subdirectory: joinSubdirectories(...rest),
  };
}

/** Saved plans and states hold paths with this name, so the way it is made must never change. */
function nameOf(identity: string): string {
  const words = identity
    .replace(/\?.*|\.git$/s, '')
    .split(/[/:]/)
    .slice(-2)
    .join('-');
  const readable = words
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 40)
    .replace(/^-|-$/g, '');
  return `${readable || 'package'}-${createHash('sha256').update(identity).digest('hex').slice(0, 16)}`;
}
