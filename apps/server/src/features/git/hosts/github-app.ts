import { createHash } from 'node:crypto';
import { createAppAuth } from '@octokit/auth-app';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { checked, type HostAccess, HostError } from './host-api.js';
import type { AppCredentials } from './host.js';
import { octokitFor, type TokenSource } from './octokit.js';

const PERMISSIONS = {
  api: { contents: 'read', statuses: 'write', pull_requests: 'write' },
  git: { contents: 'read' },
} as const;

const Minted = z.object({ token: z.string().regex(/^[!-~]+$/) });

/** GitHub's tokens last an hour. */
const apiTokens = new LRUCache<string, string>({ max: 10_000, ttl: 45 * 60_000 });

/**
 * A GitHub App's access to one repository. Octokit's own installation strategy is not used: it shares pending tokens
 * across the process by installation id and repository name alone, so one stack's host could be sent another's token.
 */
export class AppInstallation implements TokenSource {
  readonly #asApp: ReturnType<typeof octokitFor>;
  readonly #cacheKey: string;

  constructor(
    access: HostAccess,
    { id, privateKey }: AppCredentials,
    private readonly repository: { owner: string; repo: string },
  ) {
    const auth = createAppAuth({ appId: id, privateKey });
    this.#asApp = octokitFor(access, { token: async () => (await auth({ type: 'app' })).token });
    const identity = JSON.stringify([access.apiUrl, id, privateKey, repository]);
    this.#cacheKey = createHash('sha256').update(identity).digest('hex');
  }

  async token(): Promise<string> {
    const cached = apiTokens.get(this.#cacheKey);
    if (cached) return cached;
    const token = await this.#mint('api');
    apiTokens.set(this.#cacheKey, token);
    return token;
  }

  forget(): void {
    apiTokens.delete(this.#cacheKey);
  }

  gitToken(): Promise<string> {
    return this.#mint('git');
  }

  /** The account that the app's comments are written as. */
  async login(): Promise<string> {
    const { data } = await this.#asApp.request('GET /app');
    return `${checked(z.object({ slug: z.string() }), data).slug}[bot]`;
  }

  /** The installation is looked up each time, since installing the app again gives it a new id. */
  async #mint(purpose: keyof typeof PERMISSIONS): Promise<string> {
    try {
      const installation = await this.#asApp.request('GET /repos/{owner}/{repo}/installation', { ...this.repository });
      const { data } = await this.#asApp.request('POST /app/installations/{installation_id}/access_tokens', {
        installation_id: checked(z.object({ id: z.number() }), installation.data).id,
        repositories: [this.repository.repo],
        permissions: PERMISSIONS[purpose],
      });
      return checked(Minted, data).token;
    } catch (error) {
      const advice = error instanceof HostError && this.#adviceOn(error.status);
      throw advice ? new Error(`${error.message} ${advice}`) : error;
    }
  }

  #adviceOn(status: number): string | undefined {
    const { owner, repo } = this.repository;
    return {
      401: "Check the app's id and private key, and this server's clock.",
      404: `Install the app on ${owner}/${repo}, or check the repository and the API URL.`,
      422: 'The installation must let the app read Contents, and write Commit statuses and Pull requests.',
    }[status];
  }
}
