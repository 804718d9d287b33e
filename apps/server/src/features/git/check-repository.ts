import { createPrivateKey } from 'node:crypto';
import { type ConnectGit, GitHostName, ProblemError } from '#contracts';
import type { Fetch } from '#network';
import { HostError } from './hosts/host-api.js';
import type { Credentials } from './hosts/host.js';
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

export function credentialsIn({ token, app }: ConnectGit): Credentials {
  if (token !== undefined && !app) return { token };
  if (token !== undefined || !app) throw new ProblemError('invalid_request', 'Give either a token or an app.');
  const privateKey = rsaKeyIn(app.privateKey);
  if (privateKey) return { app: { id: app.id, privateKey } };
  const advice = "must be an RSA private key, as in the .pem file from the app's settings on GitHub";
  throw new ProblemError('invalid_request', `app.privateKey: ${advice}`);
}

function rsaKeyIn(pem: string): string | undefined {
  try {
    const key = createPrivateKey(pem.trim());
    return key.asymmetricKeyType === 'rsa' ? key.export({ type: 'pkcs8', format: 'pem' }).toString() : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the branch, or the default one if none is named, once the host has shown it to these credentials. */
export async function checkBranch(
  fetch: Fetch,
  location: Location,
  credentials: Credentials,
  branch: string | undefined,
): Promise<string> {
  const repository = await repositoryOf(location, credentials, { fetch, signal: new AbortController().signal });
  try {
    const name = branch ?? (await repository.defaultBranch());
    await repository.headOf(name);
    return name;
  } catch (error) {
    const advice = error instanceof HostError ? ADVICE[error.status] : undefined;
    throw new ProblemError('invalid_request', [(error as Error).message, advice].filter(Boolean).join(' '));
  }
}
