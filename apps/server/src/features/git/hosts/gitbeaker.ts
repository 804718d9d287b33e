import { Branches, Commits, MergeRequestNotes, MergeRequests, Projects, Users } from '@gitbeaker/core';
import { createRequesterFn, type FormattedResponse, type RequestOptions } from '@gitbeaker/requester-utils';
import { callHost, type HostAccess } from './host-api.js';

export interface Gitbeaker {
  branches: Branches;
  commits: Commits;
  mergeRequests: MergeRequests;
  notes: MergeRequestNotes;
  projects: Projects;
  users: Users;
}

/** Gitbeaker's REST package is bound to the global fetch, so its core is given a requester here. */
export function gitbeakerFor(access: HostAccess, token: string): Gitbeaker {
  async function send(endpoint: string, options: RequestOptions = {}): Promise<FormattedResponse> {
    const { prefixUrl = '', searchParams = '' } = options;
    const prefix = prefixUrl.replace('/api/v4', '').replace(/\/$/, '');
    const { json, headers } = await callHost(access, `${access.apiUrl}${prefix}/${endpoint}?${searchParams}`, options);
    return { body: json as FormattedResponse['body'], headers: Object.fromEntries(headers), status: 200 };
  }
  const requesterFn = createRequesterFn(
    (_resource, options) => Promise.resolve(options),
    send as Parameters<typeof createRequesterFn>[1],
  );
  // An "OAuth" token is any that is sent as a bearer token.
  const options = { requesterFn, host: '', oauthToken: token, queryTimeout: null, rateLimits: {} };
  return {
    branches: new Branches(options),
    commits: new Commits(options),
    mergeRequests: new MergeRequests(options),
    notes: new MergeRequestNotes(options),
    projects: new Projects(options),
    users: new Users(options),
  };
}
