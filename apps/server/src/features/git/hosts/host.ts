import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import type { HostAccess } from './host-api.js';

export const Sha = z.string().regex(/^[\da-f]{40}([\da-f]{24})?$/);

export interface AppCredentials {
  id: number;
  privateKey: string;
}

export type Credentials = { token: string } | { app: AppCredentials };

export interface PullRequest {
  sha: string;
  /** The branch or other ref of the followed repository that holds the commit. */
  ref: string;
  targetBranch: string;
  isFromFork: boolean;
  /** Undefined if the host does not know. */
  changedFileCount?: number;
}

export interface StatusTarget {
  sha: string;
  ref: string;
  pullRequest?: number;
  seenAt: Date;
  /** Where an earlier status of the commit is still pending. */
  pipelines: string[];
}

export interface CommitStatus {
  state: 'pending' | 'success' | 'failure' | 'cancelled';
  name: string;
  description: string;
  url?: string;
}

export interface Comment {
  id: string;
  body: string;
}

/** One repository, through its host's API. GitLab's merge requests are pull requests here, and its notes comments. */
export interface Repository {
  /** A password with which git can fetch the repository. */
  gitToken(): Promise<string>;
  defaultBranch(): Promise<string>;
  headOf(branch: string): Promise<string>;
  /** Undefined unless it is open. */
  pullRequest(number: number): Promise<PullRequest | undefined>;
  /** Each changed file's paths, before and after. The host may cut the list short. */
  changedFiles(number: number): AsyncIterable<string[]>;
  /** Gives the pipelines that took the status, on a host that has such. */
  setStatus(target: StatusTarget, status: CommitStatus): Promise<string[]>;
  /** Those of the account that stackd acts as. */
  ownComments(number: number): AsyncIterable<Comment>;
  addComment(number: number, body: string): Promise<string>;
  editComment(number: number, id: string, body: string): Promise<void>;
}

/** What a delivery says may have changed. Nothing else in it is believed, since it may be late or a repeat. */
export type Hint = { sender: string } & ({ ref: string } | { pullRequest: number });

export interface Host {
  /** The host name of the public service. */
  readonly service: string;
  apiUrlFor(repository: URL): string;
  /** `path` is such as `acme/infrastructure`. The host's library is loaded only now, which keeps the start quick. */
  repository(access: HostAccess, path: string, credentials: Credentials): Promise<Repository>;
  isSigned(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean;
  /** None for a kind of delivery that means nothing to stackd. */
  hintIn(headers: IncomingHttpHeaders, payload: unknown): Hint | undefined;
}
