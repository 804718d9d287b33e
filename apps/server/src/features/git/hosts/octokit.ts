import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { callHost, type HostAccess, HostError, type HostRequest } from './host-api.js';

const Client = Octokit.plugin(paginateRest);

export interface TokenSource {
  token(): Promise<string>;
  /** GitHub has refused the token. */
  forget?(): void;
}

export function octokitFor(access: HostAccess, source: TokenSource): InstanceType<typeof Client> {
  async function fetch(url: string, request: HostRequest): Promise<Response> {
    const { json, headers } = await callHost(access, url, request);
    return Response.json(json, { headers: { link: headers.get('link') ?? '' } });
  }
  const octokit = new Client({ baseUrl: access.apiUrl, userAgent: 'stackd', request: { fetch } });
  octokit.hook.wrap('request', async (send, options) => {
    options.headers.authorization = `Bearer ${await source.token()}`;
    try {
      return await send(options);
    } catch (error) {
      // Octokit wraps whatever its fetch throws in an error with the status 500.
      const cause = (error as Error).cause ?? error;
      if (cause instanceof HostError && cause.status === 401) source.forget?.();
      throw cause;
    }
  });
  return octokit;
}
