import { readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import path, { posix } from 'node:path';
import type { MissingFile } from '#stacks';
import { invalidArchive, linkLeavesRoot } from '../archive/entry.js';
import { SizeBudget } from '../archive/limits.js';
import type { Member } from '../archive/write.js';
import { placeholder, replaceWithPlaceholder } from '../missing-files.js';
import type { SourceAccess } from '../settings.js';
import { parseRepository, type Repository } from './address.js';
import { fetchMerge } from './git-merge.js';
import { type GitRemote, gitRemote, pinnedRemote } from './git-remote.js';
import { displayUrl, HttpClient } from './http-client.js';
import { runGit } from './run-git.js';

const MODES = { executable: '100755', link: '120000', submodule: '160000' };

type Git = (...args: string[]) => Promise<string>;

interface Place {
  folder: string;
  /** The folder's path within the outermost repository. */
  prefix: string;
  origin: Repository;
  /** A commit to merge with. */
  base?: string;
}

/** Checks a commit out under `scratch`, with its submodules. The members can be read for as long as that folder lasts. */
export class GitCheckout {
  readonly #budget = new SizeBudget();

  constructor(
    private readonly scratch: string,
    private readonly settings: SourceAccess,
    private readonly signal: AbortSignal,
  ) {}

  async members(repository: Repository, ref = 'HEAD'): Promise<Member[]> {
    return (await this.workingCopy(repository, ref)).members;
  }

  /** Submodules are found relative to `origin`, so that they can be kept from the repository's own credentials. */
  async workingCopy(
    repository: Repository,
    ref: string,
    { origin = repository, base }: Partial<Pick<Place, 'origin' | 'base'>> = {},
  ): Promise<{ folder: string; members: Member[] }> {
    const folder = realpathSync(await mkdtemp(path.join(this.scratch, 'git-')));
    return { folder, members: await this.#checkOut(repository, ref, { folder, prefix: '.', origin, base }) };
  }

  async #checkOut(repository: Repository, ref: string, { folder, prefix, origin, base }: Place): Promise<Member[]> {
    const git = this.#gitFor(gitRemote(repository, this.settings), folder);
    await git('init', '--quiet', '--template=');
    const commit = await this.#fetch(repository, ref, folder, base).catch(async (error: Error) => {
      if (!/returned error: 30\d/.test(error.message)) throw error;
      return this.#fetch(await this.#redirected(repository), ref, folder, base);
    });

    const entries = parseListing(await git('ls-tree', '-r', '-l', '-z', commit));
    for (const { size, name } of entries) this.#budget.spend(size, posix.join(prefix, name));
    await git('checkout', '--quiet', '--detach', commit);

    const members: Member[][] = [];
    for (const { mode, object, size, name } of entries) {
      const [file, place] = [path.join(folder, name), posix.join(prefix, name)];
      // Whoever uses the repository may be unable to fix it, so it fails only where it is needed.
      const markMissing = (cause: MissingFile['cause']): void => {
        replaceWithPlaceholder(file, cause);
        members.push([placeholder(place, cause)]);
      };
      if (mode === MODES.submodule) {
        const submodule = await submoduleAt(name, origin, commit, git);
        if (realpathSync(file) !== file)
          throw invalidArchive(`the submodule ${JSON.stringify(place)} lies behind a link`);
        if (!submodule) markMissing('empty-submodule');
        else members.push(await this.#checkOut(submodule, object, { folder: file, prefix: place, origin: submodule }));
      } else if (mode === MODES.link) {
        const target = readlinkSync(file);
        if (linkLeavesRoot(place, target)) markMissing('broken-link');
        else members.push([{ kind: 'link', path: place, target }]);
      } else {
        const read = (): Buffer => readFileSync(file);
        members.push([{ kind: 'file', path: place, mode: mode === MODES.executable ? 0o755 : 0o644, size, read }]);
      }
    }
    return members.flat();
  }

  /** Gives the id of the commit. */
  async #fetch(repository: Repository, ref: string, folder: string, base?: string): Promise<string> {
    const remote = await pinnedRemote(repository, this.settings);
    const { location } = remote;
    const git = this.#gitFor(remote, folder);
    if (base) return fetchMerge(git, location, { base, head: ref });
    const commitOf = async (name: string): Promise<string> =>
      (await git('rev-parse', '--verify', `${name}^{commit}`)).trim();
    try {
      await git('fetch', '--quiet', '--depth=1', '--no-tags', '--', location, ref);
      return await commitOf('FETCH_HEAD');
    } catch (error) {
      if (!/^([\da-f]{4,40}$|origin\/)/i.test(ref)) throw error;
      // No host hands out a commit by a short id, and some not by its full id either. Only a clone has origin/main.
      await git('fetch', '--quiet', '--tags', '--', location, '+refs/heads/*:refs/remotes/origin/*');
      return commitOf(ref).catch(() => Promise.reject(new Error(`${location} has no branch, tag or commit ${ref}.`)));
    }
  }

  /** Follows redirects on git's behalf, so that each host gets only its own credentials. */
  async #redirected(repository: Repository): Promise<Repository> {
    const probe = new URL(`${displayUrl(repository.url).replace(/\/$/, '')}/info/refs?service=git-upload-pack`);
    const { authorization } = gitRemote(repository, this.settings);
    const url = await new HttpClient(this.settings.addresses.fetch, this.signal).redirectsFrom(probe, authorization);
    url.pathname = url.pathname.replace(/\/info\/refs$/, '');
    const { origin, username, password } = repository.url;
    return { url: Object.assign(url, url.origin === origin && { username, password }), scpLike: false };
  }

  #gitFor(remote: GitRemote, folder: string): Git {
    return (...args) => runGit(args, { folder, remote, signal: this.signal });
  }
}

function parseListing(listing: string): { mode: string; object: string; size: number; name: string }[] {
  return [...listing.matchAll(/(\d+) \w+ (\w+) +(?:(\d+)|-)\t([^\0]+)\0/g)].map(
    ([, mode = '', object = '', size = '0', name = '']) => ({ mode, object, size: Number(size), name }),
  );
}

/** Git is not left to fetch submodules itself, so that their addresses pass the same checks as any other. */
async function submoduleAt(
  name: string,
  parent: Repository,
  commit: string,
  git: Git,
): Promise<Repository | undefined> {
  if ((await git('ls-tree', commit, '.gitmodules')) === '') return undefined;
  const listing = await git('config', '-z', '--list', '--no-includes', '--blob', `${commit}:.gitmodules`);
  const values = new Map([...listing.matchAll(/([^\0\n]+)\n([^\0]*)\0/g)].map(([, key = '', value]) => [key, value]));
  const pathKey = [...values.keys()].find((key) => key.endsWith('.path') && values.get(key) === name);
  const address = pathKey && values.get(pathKey.replace(/path$/, 'url'));
  // Git skips a submodule with `update = none`, whose address is often closed to others.
  if (!address || values.get(pathKey.replace(/path$/, 'update')) === 'none') return undefined;
  if (!/^\.\.?\//.test(address)) return parseRepository(address);

  const url = new URL(parent.url);
  url.pathname = posix.join(url.pathname, address);
  return { ...parent, url };
}
