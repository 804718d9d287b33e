import { GitFailure } from './run-git.js';

/** The last is git's own figure for the whole history. */
const DEPTHS = [32, 512, 2 ** 31 - 1];
const FILES_NAMED = 20;
const IDENTITY = ['-c', 'user.name=stackd', '-c', 'user.email=stackd@localhost'];

type Git = (...args: string[]) => Promise<string>;

interface Sides {
  base: string;
  head: string;
}

/** Two commits cannot be merged without a person. */
export class MergeConflict extends Error {}

/**
 * Fetches two commits into an empty repository, and gives the id of their merge. The hosts' own merge refs are made
 * lazily, so they can be missing or stale. Nothing is checked out yet, so git reads none of the repository's attributes.
 */
export async function fetchMerge(git: Git, location: string, { base, head }: Sides): Promise<string> {
  for (const depth of DEPTHS) {
    await git('fetch', '--quiet', `--depth=${depth}`, '--no-tags', '--', location, base, head);
    if (await hasEnoughHistory(git, { base, head })) break;
  }
  if ((await mergeBases(git, { base, head })).length === 0) throw new MergeConflict('They have no commit in common.');
  const merged = await git('merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', base, head).catch(
    explain,
  );
  const [tree = ''] = merged.split('\0');
  return (await git(...IDENTITY, 'commit-tree', '-p', base, '-p', head, '-m', 'Merge', tree)).trim();
}

/** In a history that is cut off, git can take an older ancestor for the merge base, and so undo changes. */
async function hasEnoughHistory(git: Git, sides: Sides): Promise<boolean> {
  if ((await git('rev-parse', '--is-shallow-repository')).trim() === 'false') return true;
  // A commit at the cut appears to have no parents.
  const looseEnds = await git('rev-list', '--max-parents=0', `${sides.base}...${sides.head}`);
  return looseEnds === '' && (await mergeBases(git, sides)).length === 1;
}

async function mergeBases(git: Git, { base, head }: Sides): Promise<string[]> {
  const listing = await git('merge-base', '--all', base, head).catch((error: unknown) => {
    if (error instanceof GitFailure && error.exitCode === 1) return '';
    throw error;
  });
  return listing.split('\n').filter(Boolean);
}

function explain(error: unknown): never {
  if (!(error instanceof GitFailure)) throw error;
  if (error.exitCode === 129) throw new Error('Merging takes git 2.38 or later. Ask the operator to install it.');
  const [tree, ...files] = error.output.split('\0').filter(Boolean);
  if (error.exitCode !== 1 || !tree) throw error;
  const named = files.slice(0, FILES_NAMED).map((file) => JSON.stringify(file));
  const more = files.length > named.length ? ` and ${files.length - named.length} more` : '';
  throw new MergeConflict(`Both changed ${named.join(', ') || 'the same folders'}${more}.`);
}
