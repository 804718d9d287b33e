import { Injectable } from '@nestjs/common';
import type { Diagnostic } from '#contracts';
import { Database, type Transaction } from '../database/database.js';
import type { GitCommit, GitConnection, Stack } from '../database/generated/client.js';
import { Sealer } from '../encryption/sealer.js';
import { Outbox } from '../outbox/outbox.js';
import type { Task } from '../outbox/task.js';
import { HostApi, type HostAccess } from './hosts/host-api.js';
import type { Repository } from './hosts/host.js';
import { hostOf } from './hosts/hosts.js';
import { AddressPolicy } from '#network';

/** In place of a pull request's number. */
export const BRANCH = 0;

export const TASKS = { branch: 'git branch', pullRequest: 'git pull request', report: 'git report' } as const;

/** A line is a succession of heads: those of the followed branch, or those of one pull request. */
export interface LineKey {
  connectionId: string;
  pullRequest: number;
}

export interface Line {
  key: LineKey;
  connection: GitConnection;
  stack: Stack;
  token: string;
  repository: Repository;
  task: Task;
}

/** Each line has at most one task that looks at the host and one that reports to it, so neither races itself. */
@Injectable()
export class Lines {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly outbox: Outbox,
    private readonly addresses: AddressPolicy,
  ) {}

  look(tx: Transaction, key: LineKey): Promise<void> {
    return this.outbox.ask(tx, key.pullRequest === BRANCH ? TASKS.branch : TASKS.pullRequest, subjectOf(key));
  }

  report(tx: Transaction, key: LineKey): Promise<void> {
    return this.outbox.ask(tx, TASKS.report, subjectOf(key));
  }

  /** Undefined if the stack no longer follows that repository. */
  async open(task: Task): Promise<Line | undefined> {
    const [id = '', number] = task.subject.split('/');
    const connection = await this.db.gitConnection.findUnique({ where: { id } });
    if (!connection) return undefined;
    const stack = await this.db.stack.findUniqueOrThrow({ where: { id: connection.stackId } });
    const token = this.sealer.openJson<string>(`GitConnection.token:${id}`, connection.token);
    const repository = repositoryOf(connection, {
      fetch: this.addresses.fetch,
      token,
      signal: task.signal,
      pausedUntil: connection.pausedUntil,
      onPause: (pausedUntil) => this.db.gitConnection.updateMany({ where: { id }, data: { pausedUntil } }),
    });
    return { key: { connectionId: id, pullRequest: Number(number) }, connection, stack, token, repository, task };
  }

  newest(key: LineKey, only: { outcome?: 'started' } = {}): Promise<GitCommit | null> {
    return this.db.gitCommit.findFirst({ where: { ...key, ...only }, orderBy: { sequence: 'desc' } });
  }

  diagnosticsOf({ id, diagnostics }: GitCommit): Diagnostic[] {
    return diagnostics ? this.sealer.openJson<Diagnostic[]>(`GitCommit.diagnostics:${id}`, diagnostics) : [];
  }
}

export function repositoryOf(
  connection: Pick<GitConnection, 'host' | 'repository' | 'apiUrl'>,
  access: Omit<HostAccess, 'apiUrl'>,
): Repository {
  const { apiUrl, repository } = connection;
  // A self-hosted GitLab may live under a path, which its API's URL then starts with too.
  const root = `${new URL(apiUrl).pathname.replace(/\/api\/v\d$|\/$/, '')}/`;
  const { pathname } = new URL(repository);
  const path = pathname.slice(pathname.startsWith(root) ? root.length : 1);
  return hostOf(connection).repository(new HostApi({ ...access, apiUrl }), path);
}

function subjectOf({ connectionId, pullRequest }: LineKey): string {
  return `${connectionId}/${pullRequest}`;
}
