import { type ConnectGit, GitHostName, ProblemError } from '#contracts';
import type { Fetch } from '#network';
import { HostError } from './hosts/host-api.js';
import { HOSTS } from './hosts/hosts.js';
import { repositoryOf } from './tracked-refs.js';

interface Location {
  host: string;
  repository: string;
  apiUrl: string;
}

const ADVICE: Record<number, string> = {
  301: 'The repository has moved. Give its new URL.',
  401: 'The host refused the token.',
  403: 'The token lacks a permission.',
  404: 'Check the repository, the branch and the API URL, and that the token may read the repository.',
};

/** No other host is guessed, or the token could go to a service that it was not made for. */
export function locate({ repository, ...given }: ConnectGit, before?: Location): Location {
  const url = new URL(repository);
  const kept = before && (given.host ?? before.host) === before.host ? before : undefined;
  const named = given.host ?? kept?.host ?? GitHostName.options.find((name) => HOSTS[name].service === url.hostname);
  if (!named) throw new ProblemError('invalid_request', `host: say whether ${url.host} is "github" or "gitlab"`);
  const host = GitHostName.parse(named);
  // Only GitLab has groups within groups, and there "/-/" starts a page within a project.
  const shape = host === 'github' ? /^(\/[\w.-]+){2}$/ : /^(\/(?!-\/)[\w.-]+){2,}$/;
  if (!shape.test(url.pathname)) {
    const advice = `must be such as ${url.origin}/OWNER/NAME, with the branch and the folder given apart`;
    throw new ProblemError('invalid_request', `repository: ${advice}`);
  }
  return { host, repository, apiUrl: given.apiUrl ?? kept?.apiUrl ?? HOSTS[host].apiUrlFor(url) };
}

/** Gives the branch, or the default one if none is named, once the host has shown it to this token. */
export async function checkBranch(
  fetch: Fetch,
  location: Location,
  token: string,
  branch: string | undefined,
): Promise<string> {
  const repository = repositoryOf(location, { fetch, token, signal: new AbortController().signal });
  try {
    const name = branch ?? (await repository.defaultBranch());
    await repository.headOf(name);
    return name;
  } catch (error) {
    const advice = error instanceof HostError ? ADVICE[error.status] : undefined;
    throw new ProblemError('invalid_request', [(error as Error).message, advice].filter(Boolean).join(' '));
  }
}
