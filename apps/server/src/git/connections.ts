import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { GitCommit, GitConnection, ProblemError } from '#contracts';
import type { ConnectGit, Page, PageQuery, RerunGit, UpdateGit } from '#contracts';
import type { Caller } from '../access/caller.js';
import { audit } from '../audit/audit.js';
import { Database, type Transaction } from '../database/database.js';
import type { GitConnection as ConnectionRow } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { pageArguments, toPage } from '../http/paging.js';
import { TokenIssuer } from '../identity/token-issuer.js';
import { StacksService } from '../stacks/stacks.service.js';
import { checkBranch, locate } from './check-repository.js';
import { BRANCH, Lines } from './lines.js';
import { AddressPolicy } from '#network';

const DEFAULTS = { directory: '.', pullRequests: true, allowForks: false, autoApprove: false };
const PROBLEMS_SHOWN = 10;

/** Which repository each stack follows. */
@Injectable()
export class Connections {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly stacks: StacksService,
    private readonly issuer: TokenIssuer,
    private readonly lines: Lines,
    private readonly addresses: AddressPolicy,
  ) {}

  async get(stack: string): Promise<GitConnection> {
    const row = await this.#find(stack);
    const failing = await this.db.outboxTask.findMany({
      where: { subject: { startsWith: `${row.id}/` }, lastError: { not: null } },
      orderBy: { dueAt: 'asc' },
      take: PROBLEMS_SHOWN,
    });
    return GitConnection.parse({
      ...row,
      stack,
      webhookUrl: `${this.issuer.url}/v1/git/hooks/${row.hook}`,
      problems: failing.map(({ lastError, dueAt }) => ({ message: lastError, retryAt: dueAt.toISOString() })),
      createdAt: row.createdAt.toISOString(),
    });
  }

  async connect({ actor }: Caller, stack: string, request: ConnectGit): Promise<GitConnection> {
    const { token, secret, ...settings } = request;
    const stackId = await this.#stackId(stack, settings);
    const before =
      (await this.db.gitConnection.findUnique({ where: { stackId, repository: request.repository } })) ?? undefined;
    const location = locate(request, before);
    const id = before?.id ?? newId('git');
    const sealedSecret =
      secret === undefined ? before?.secret : this.sealer.sealJson(`GitConnection.secret:${id}`, secret);
    if (!sealedSecret) throw new ProblemError('invalid_request', 'secret: is needed for a new repository');
    const details = {
      ...settings,
      ...location,
      branch: await checkBranch(this.addresses.fetch, location, token, request.branch ?? before?.branch),
    };
    const hook = createHash('sha256').update(location.repository).digest('hex').slice(0, 24);
    const data = {
      ...details,
      hook,
      secret: sealedSecret,
      token: this.sealer.sealJson(`GitConnection.token:${id}`, token),
    };

    await this.db.$transaction(async (tx) => {
      await tx.gitConnection.deleteMany({ where: { stackId, id: { not: id } } });
      const create = { id, stackId, ...DEFAULTS, ...data };
      await tx.gitConnection.upsert({ where: { id }, create, update: { ...data, pausedUntil: null } });
      await this.#look(tx, id, BRANCH, before !== undefined && movesStack(before, details));
      await audit(tx, {
        actor,
        action: 'git.connected',
        stack,
        details: { ...details, newSecret: secret !== undefined },
      });
    });
    return this.get(stack);
  }

  async update({ actor }: Caller, stack: string, changes: UpdateGit): Promise<GitConnection> {
    await this.#stackId(stack, changes);
    const before = await this.#find(stack);
    const { id } = before;
    if (changes.branch !== undefined)
      await checkBranch(
        this.addresses.fetch,
        before,
        this.sealer.openJson<string>(`GitConnection.token:${id}`, before.token),
        changes.branch,
      );
    await this.db.$transaction(async (tx) => {
      await tx.gitConnection.updateMany({ where: { id }, data: changes });
      await this.#look(tx, id, BRANCH, movesStack(before, changes));
      await audit(tx, { actor, action: 'git.changed', stack, details: changes });
    });
    return this.get(stack);
  }

  async disconnect({ actor }: Caller, stack: string): Promise<void> {
    const { id, repository } = await this.#find(stack);
    await this.db.$transaction(async (tx) => {
      await tx.gitConnection.deleteMany({ where: { id } });
      await audit(tx, { actor, action: 'git.disconnected', stack, details: { repository } });
    });
  }

  async rerun({ actor }: Caller, stack: string, details: RerunGit): Promise<GitConnection> {
    const { id, pullRequests } = await this.#find(stack);
    if (details.pullRequest !== undefined && !pullRequests)
      throw new ProblemError('invalid_request', `Stack "${stack}" does not plan pull requests.`);
    await this.db.$transaction(async (tx) => {
      await this.#look(tx, id, details.pullRequest ?? BRANCH, true);
      await audit(tx, { actor, action: 'git.rerun', stack, details });
    });
    return this.get(stack);
  }

  async commits(stack: string, query: PageQuery): Promise<Page<GitCommit>> {
    const page = pageArguments(query, 'desc');
    const where = { ...page.where, connectionId: (await this.#find(stack)).id };
    return toPage(await this.db.gitCommit.findMany({ ...page, where }), query, (row) =>
      GitCommit.parse({
        ...row,
        pullRequest: row.pullRequest === BRANCH ? null : row.pullRequest,
        diagnostics: this.lines.diagnosticsOf(row),
        createdAt: row.createdAt.toISOString(),
      }),
    );
  }

  async #look(tx: Transaction, connectionId: string, pullRequest: number, again: boolean): Promise<void> {
    const key = { connectionId, pullRequest };
    await this.lines.look(tx, key);
    if (again) await tx.gitCommit.updateMany({ where: { ...key, again: false }, data: { again } });
  }

  async #stackId(name: string, { autoApprove }: UpdateGit): Promise<string> {
    const { id, separateApprover } = await this.stacks.byName(name);
    if (!autoApprove || !separateApprover) return id;
    throw new ProblemError('forbidden', `Stack "${name}" requires a separate approver. Leave out --auto-approve.`);
  }

  async #find(stack: string): Promise<ConnectionRow> {
    const row = await this.db.gitConnection.findUnique({ where: { stackId: (await this.stacks.byName(stack)).id } });
    if (row) return row;
    throw new ProblemError('not_found', `Stack "${stack}" follows no repository. Run: stackd git connect URL`);
  }
}

function movesStack(
  before: ConnectionRow,
  { branch = before.branch, directory = before.directory }: UpdateGit,
): boolean {
  return branch !== before.branch || directory !== before.directory;
}
