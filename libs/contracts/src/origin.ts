import { z } from 'zod';

/** A folder in a git repository. It tells apart two folders of one name, and is no proof of where an upload came from. */
export const StackOrigin = z.object({
  /** The addresses of its remotes, without credentials, or a `file:` URL for a repository that has none. */
  repositories: z.array(z.string().min(1).max(2000)).min(1).max(50),
  directory: z.string().min(1).max(1000),
});
export type StackOrigin = z.infer<typeof StackOrigin>;

export function isSameOrigin(a: StackOrigin, b: StackOrigin): boolean {
  const known = new Set(a.repositories.map(identityOf));
  return stepsOf(a.directory) === stepsOf(b.directory) && b.repositories.some((each) => known.has(identityOf(each)));
}

/** Its remotes alone if it has any, since every checkout has a path of its own. */
export function lastingOrigin({ repositories, directory }: StackOrigin): StackOrigin {
  const remotes = repositories.filter((each) => !isLocal(each));
  return { repositories: remotes.length > 0 ? remotes : repositories, directory };
}

/** Whether a stack should be given this origin: it has none, or the same repository has got its first remote. */
export function improvesOrigin(known: StackOrigin | null, seen: StackOrigin): boolean {
  return (
    !known || (known.repositories.every(isLocal) && !seen.repositories.every(isLocal) && isSameOrigin(known, seen))
  );
}

export function describeOrigin(origin: StackOrigin): string {
  const { repositories, directory } = lastingOrigin(origin);
  return `${directory === '.' ? '' : `${directory} in `}${repositories[0]}`;
}

function isLocal(repository: string): boolean {
  return repository.startsWith('file:');
}

/** The host is left out: SSH aliases, mirrors and CI systems all reach one repository under other names. */
function identityOf(repository: string): string {
  const address = repository.replace(/\/*(\.git)?\/*$/, '');
  if (isLocal(address)) return address;
  const path = address.replace(/^(\w+:\/\/)?[^/]*\//, '');
  // Azure DevOps and Bitbucket Server add these steps for one protocol only.
  return path.replace(/^(v3|scm)\/|_git\//g, '').toLowerCase();
}

function stepsOf(directory: string): string {
  return directory
    .split('/')
    .filter((step) => step !== '' && step !== '.')
    .join('/');
}
