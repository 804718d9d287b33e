import { Injectable } from '@nestjs/common';
import type { Diagnostic } from '#contracts';
import { AddressPolicy } from '#network';
import { RunCommands } from '../../domains/execution/index.js';
import { StacksService } from '../../domains/stacks/index.js';
import {
  Database,
  type GitCommitRow,
  type GitConnectionRow,
  Outbox,
  type OutboxTask,
  Sealer,
  type StackRow,
  type Transaction,
} from '../../platform/index.js';
import type { HostAccess } from './hosts/host-api.js';
import type { Credentials, Repository } from './hosts/host.js';
import { hostOf } from './hosts/hosts.js';
import { COMMIT_DIAGNOSTICS, GIT_PRIVATE_KEY, GIT_TOKEN } from './sealed-columns.js';

/** In place of a pull request's number. */
export const BRANCH = 0;

export const TASKS = { branch: 'git branch', pullRequest: 'git pull request', report: 'git report' } as const;

/** A tracked ref is the branch that a stack follows, or one pull request. */
export interface RefKey {
  connectionId: string;
  pullRequest: number;
}

export interface TrackedRef {
  key: RefKey;
  connection: GitConnectionRow;
  stack: StackRow;
  repository: Repository;
  task: OutboxTask;
}

/** Each ref has at most one task that asks the host for its head and one that reports to it, so neither races itself. */
@Injectable()
export class TrackedRefs {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly outbox: Outbox,
    private readonly addresses: AddressPolicy,
    private readonly stacks: StacksService,
    private readonly runs: RunCommands,
  ) {}

  requestCheck(tx: Transaction, key: RefKey): Promise<void> {
    return this.outbox.request(tx, key.pullRequest === BRANCH ? TASKS.branch : TASKS.pullRequest, subjectOf(key));
  }

  requestReport(tx: Transaction, key: RefKey): Promise<void> {
    return this.outbox.request(tx, TASKS.report, subjectOf(key));
  }

  /** Undefined if the stack no longer follows that repository. */
  async open(task: OutboxTask): Promise<TrackedRef | undefined> {
    const [id = '', number] = task.subject.split('/');
    const connection = await this.db.gitConnection.findUnique({ where: { id } });
    if (!connection) return undefined;
    const stack = await this.stacks.byId(this.db, connection.stackId);
    const repository = await repositoryOf(connection, this.credentialsOf(connection), {
      fetch: this.addresses.fetch,
      signal: task.signal,
      pausedUntil: connection.pausedUntil,
      onPause: (pausedUntil) => this.db.gitConnection.updateMany({ where: { id }, data: { pausedUntil } }),
    });
    return { key: { connectionId: id, pullRequest: Number(number) }, connection, stack, repository, task };
  }

  credentialsOf(connection: GitConnectionRow): Credentials {
    const privateKey = this.sealer.open(GIT_PRIVATE_KEY, connection);
    if (connection.appId && privateKey) return { app: { id: connection.appId, privateKey } };
    return { token: this.sealer.open(GIT_TOKEN, connection) ?? '' };
  }

  newest(key: RefKey, only: { outcome?: 'started' } = {}): Promise<GitCommitRow | null> {
    return this.db.gitCommit.findFirst({ where: { ...key, ...only }, orderBy: { sequence: 'desc' } });
  }

  diagnosticsOf(commit: GitCommitRow): Diagnostic[] {
    return this.sealer.open(COMMIT_DIAGNOSTICS, commit) ?? [];
  }

  /** Ends the runs of commits that a newer one has replaced, so that nobody approves an old commit last. */
  async cancelSuperseded(key: RefKey): Promise<void> {
    const commits = await this.db.gitCommit.findMany({ where: { ...key, settled: false, superseded: { not: null } } });
    for (const { runIds, superseded } of commits) if (superseded) await this.runs.supersede(runIds, superseded);
  }
}

export function repositoryOf(
  connection: Pick<GitConnectionRow, 'host' | 'repository' | 'apiUrl'>,
  credentials: Credentials,
  access: Omit<HostAccess, 'apiUrl'>,
): Promise<Repository> {
  const { apiUrl, repository } = connection;
  // A self-hosted GitLab may live under a path, which its API's URL then starts with too.
  const root = `${new URL(apiUrl).pathname.replace(/\/api\/v\d$|\/$/, '')}/`;
  const { pathname } = new URL(repository);
  const path = pathname.slice(pathname.startsWith(root) ? root.length : 1);
  return hostOf(connection).repository({ ...access, apiUrl }, path, credentials);
}

function subjectOf({ connectionId, pullRequest }: RefKey): string {
  return `${connectionId}/${pullRequest}`;
}
