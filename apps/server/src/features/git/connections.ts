import { createHash } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import {
  type ConnectGit,
  GitCommit,
  GitConnection,
  type Page,
  type PageQuery,
  ProblemError,
  type RerunGit,
  type UpdateGit,
} from '#contracts';
import { AddressPolicy } from '#network';
import { refuseAutoApprove } from '#runs';
import { StackDeletion, StacksService } from '../../domains/stacks/index.js';
import {
  audit,
  type Caller,
  Database,
  type GitConnectionRow,
  newId,
  Outbox,
  pageArguments,
  PublicUrl,
  Sealer,
  toPage,
  type Transaction,
} from '../../platform/index.js';
import { checkBranch, credentialsIn, locate } from './check-repository.js';
import { GIT_PRIVATE_KEY, GIT_SECRET, GIT_TOKEN } from './sealed-columns.js';
import { BRANCH, TrackedRefs } from './tracked-refs.js';

const DEFAULTS = { directory: '.', pullRequests: true, allowForks: false, autoApprove: false };
const PROBLEMS_SHOWN = 10;

/** Which repository each stack follows. */
@Injectable()
export class Connections implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly stacks: StacksService,
    private readonly publicUrl: PublicUrl,
    private readonly outbox: Outbox,
    private readonly refs: TrackedRefs,
    private readonly addresses: AddressPolicy,
    private readonly deletion: StackDeletion,
  ) {}

  onModuleInit(): void {
    this.deletion.observe(async (tx, { id: stackId }) => {
      const row = await tx.gitConnection.findUnique({ where: { stackId } });
      if (!row) return {};
      await tx.gitConnection.deleteMany({ where: { stackId } });
      const access = row.appId ? `the installation of GitHub App ${row.appId}` : 'its access token';
      return {
        withdrawn: [`its connection to ${row.repository}`],
        remaining: [`${access} at ${row.repository}, and the webhook there unless another stack shares it`],
      };
    });
  }

  async get(stack: string): Promise<GitConnection> {
    const row = await this.#find(stack);
    const failing = await this.outbox.failing(`${row.id}/`, PROBLEMS_SHOWN);
    return GitConnection.parse({
      ...row,
      stack,
      webhookUrl: `${this.publicUrl.root}/v1/git/hooks/${row.hook}`,
      problems: failing.map(({ lastError, dueAt }) => ({ message: lastError, retryAt: dueAt.toISOString() })),
      createdAt: row.createdAt.toISOString(),
    });
  }

  async connect({ actor }: Caller, stack: string, request: ConnectGit): Promise<GitConnection> {
    const { token, app: _app, secret, ...settings } = request;
    const credentials = credentialsIn(request);
    const app = 'app' in credentials ? credentials.app : undefined;
    const stackId = await this.#stackId(stack, settings);
    const before =
      (await this.db.gitConnection.findUnique({ where: { stackId, repository: request.repository } })) ?? undefined;
    const location = locate(request, before);
    const id = before?.id ?? newId('git');
    const sealedSecret = secret === undefined ? before?.secret : this.sealer.seal(GIT_SECRET, { id }, secret);
    if (!sealedSecret) throw new ProblemError('invalid_request', 'secret: is needed for a new repository');
    const details = {
      ...settings,
      ...location,
      appId: app?.id ?? null,
      branch: await checkBranch(this.addresses.fetch, location, credentials, request.branch ?? before?.branch),
    };
    const hook = createHash('sha256').update(location.repository).digest('hex').slice(0, 24);
    const data = {
      ...details,
      hook,
      secret: sealedSecret,
      token: token === undefined ? null : this.sealer.seal(GIT_TOKEN, { id }, token),
      privateKey: app ? this.sealer.seal(GIT_PRIVATE_KEY, { id }, app.privateKey) : null,
    };

    await this.db.$transaction(async (tx) => {
      await tx.gitConnection.deleteMany({ where: { stackId, id: { not: id } } });
      const create = { id, stackId, ...DEFAULTS, ...data };
      const { repository, directory } = await tx.gitConnection.upsert({
        where: { id },
        create,
        update: { ...data, pausedUntil: null },
      });
      await this.stacks.setOrigin(tx, stackId, { repositories: [repository], directory });
      await this.#requestCheck(tx, id, BRANCH, before !== undefined && movesStack(before, details));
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
      await checkBranch(this.addresses.fetch, before, this.refs.credentialsOf(before), changes.branch);
    await this.db.$transaction(async (tx) => {
      await tx.gitConnection.updateMany({ where: { id }, data: changes });
      const { directory = before.directory } = changes;
      await this.stacks.setOrigin(tx, before.stackId, { repositories: [before.repository], directory });
      await this.#requestCheck(tx, id, BRANCH, movesStack(before, changes));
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
      await this.#requestCheck(tx, id, details.pullRequest ?? BRANCH, true);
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
        diagnostics: this.refs.diagnosticsOf(row),
        createdAt: row.createdAt.toISOString(),
      }),
    );
  }

  async #requestCheck(tx: Transaction, connectionId: string, pullRequest: number, again: boolean): Promise<void> {
    const key = { connectionId, pullRequest };
    await this.refs.requestCheck(tx, key);
    if (again) await tx.gitCommit.updateMany({ where: { ...key, again: false }, data: { again } });
  }

  async #stackId(name: string, { autoApprove }: UpdateGit): Promise<string> {
    const stack = await this.stacks.byName(name);
    if (autoApprove) refuseAutoApprove(stack);
    return stack.id;
  }

  async #find(stack: string): Promise<GitConnectionRow> {
    const row = await this.db.gitConnection.findUnique({ where: { stackId: (await this.stacks.byName(stack)).id } });
    if (row) return row;
    throw new ProblemError('not_found', `Stack "${stack}" follows no repository. Run: stackd git connect URL`);
  }
}

function movesStack(
  before: GitConnectionRow,
  { branch = before.branch, directory = before.directory }: UpdateGit,
): boolean {
  return branch !== before.branch || directory !== before.directory;
}
