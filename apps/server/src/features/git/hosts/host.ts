import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import type { HostApi } from './host-api.js';

export const Sha = z.string().regex(/^[\da-f]{40}([\da-f]{24})?$/);

export interface PullRequest {
  isOpen: boolean;
  sha: string;
  /** The branch or other ref of the followed repository that holds the commit. */
  ref: string;
  targetBranch: string;
  isFromFork: boolean;
}

export interface CommitStatus {
  state: 'pending' | 'success' | 'failure' | 'cancelled';
  name: string;
  description: string;
  url?: string;
}

export interface Comment {
  id: string;
  authorId: number;
  body: string;
}

/** One repository, through its host's API. GitLab's merge requests are pull requests here, and its notes comments. */
export interface Repository {
  defaultBranch(): Promise<string>;
  headOf(branch: string): Promise<string>;
  pullRequest(number: number): Promise<PullRequest>;
  /** Each changed file's paths, before and after. */
  changedFiles(number: number): AsyncIterable<string[]>;
  setStatus(commit: { sha: string; ref: string }, status: CommitStatus): Promise<void>;
  /** The id of the token's user. */
  ownId(): Promise<number>;
  comments(number: number): AsyncIterable<Comment>;
  addComment(number: number, body: string): Promise<string>;
  editComment(number: number, id: string, body: string): Promise<void>;
}

/** What a delivery says may have changed. Nothing else in it is believed, since it may be late or a repeat. */
export type Hint = { sender: string } & ({ ref: string } | { pullRequest: number });

export interface Host {
  /** The host name of the public service. */
  readonly service: string;
  /** A list of so many changed files may have been cut short. */
  readonly maxChangedFiles: number;
  apiUrlFor(repository: URL): string;
  /** `path` is such as `acme/infrastructure`. */
  repository(api: HostApi, path: string): Repository;
  isSigned(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean;
  /** None for a kind of delivery that means nothing to stackd. */
  hintIn(headers: IncomingHttpHeaders, payload: unknown): Hint | undefined;
}
