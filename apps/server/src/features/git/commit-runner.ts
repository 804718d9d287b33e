import { Injectable } from '@nestjs/common';
import { type Diagnostic, type GitOutcome, ProblemError } from '#contracts';
import { AddressPolicy } from '#network';
import { allowsAutoApprove } from '#runs';
import { MergeConflict, packCommit, type PackedCommit, Spool } from '#sources';
import { type RunOrder, RunStarter, type RunTarget } from '../../domains/execution/index.js';
import { ConfigurationsService, ConfigurationStore, StacksService } from '../../domains/stacks/index.js';
import { Database, newId, Sealer, Settings, type Transaction } from '../../platform/index.js';
import { COMMIT_DIAGNOSTICS } from './sealed-columns.js';
import { BRANCH, type TrackedRef, TrackedRefs } from './tracked-refs.js';

interface Head {
  sha: string;
  ref: string;
  /** The branch's commit that a pull request's is merged with. */
  baseSha?: string;
}

type SpooledCommit = Omit<PackedCommit, 'archive'> & { archive: Spool };

interface Finding {
  outcome: GitOutcome;
  digest?: string;
  paths?: string[];
  diagnostics?: Diagnostic[];
  targets?: RunTarget[];
}

/** Acts on a tracked ref's new head, and records it. */
@Injectable()
export class CommitRunner {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly settings: Settings,
    private readonly addresses: AddressPolicy,
    private readonly refs: TrackedRefs,
    private readonly configurations: ConfigurationsService,
    private readonly store: ConfigurationStore,
    private readonly starter: RunStarter,
    private readonly stacks: StacksService,
  ) {}

  /** Starts runs, unless the stack's files have errors or still have this digest. */
  async run(tracked: TrackedRef, head: Head, lastDigest?: string | null): Promise<void> {
    const { key, connection, repository, task } = tracked;
    const source = {
      repository: `${connection.repository}.git`,
      token: await repository.gitToken(),
      commit: head.sha,
      base: head.baseSha,
      directory: connection.directory,
    };
    let packed: SpooledCommit | undefined;
    let finding: Finding;
    try {
      const access = { ...this.settings.sources, addresses: this.addresses };
      packed = await packCommit(source, access, task.signal).then<SpooledCommit>(spooled);
      await using _archive = packed.archive;
      const isSame = packed.digest === lastDigest;
      if (isSame && key.pullRequest !== BRANCH) return await this.#keep(tracked, head);
      finding = isSame
        ? { outcome: 'untouched' }
        : { outcome: 'started', targets: await this.#admit(tracked, head, packed) };
    } catch (error) {
      if (error instanceof MergeConflict) return this.#record(tracked, head, conflictOf(error));
      // These are no fault of the commit, so its task is tried again.
      if (!(error instanceof ProblemError) || ['unavailable', 'source_unavailable'].includes(error.code)) throw error;
      const summary = "Cannot use the stack's files";
      const diagnostics = error.diagnostics ?? [{ severity: 'error', summary, detail: error.message }];
      finding = { outcome: 'invalid', diagnostics };
    }
    await this.#record(tracked, head, { ...finding, digest: packed?.digest, paths: packed?.paths });
  }

  /** `paths` are those of the stack that the pull request was found not to touch. */
  pass(tracked: TrackedRef, head: Head, outcome: 'untouched' | 'fork', paths?: string[]): Promise<void> {
    return this.#record(tracked, head, { outcome, paths });
  }

  async abandon({ key, task }: TrackedRef, reason: string): Promise<void> {
    await this.db.$transaction(async (tx) => {
      await task.confirm(tx);
      const { count } = await tx.gitCommit.updateMany({
        where: { ...key, superseded: null },
        data: { superseded: reason },
      });
      if (count > 0) await this.refs.requestReport(tx, key);
    });
  }

  /** The branch has moved without changing what the pull request's plan is of. */
  async #keep({ key }: TrackedRef, { baseSha }: Head): Promise<void> {
    const data = { checkedBase: baseSha, outdated: false };
    await this.db.gitCommit.updateMany({ where: { ...key, superseded: null }, data });
  }

  async #admit(
    { key, stack, connection }: TrackedRef,
    { sha }: Head,
    { archive, directory }: SpooledCommit,
  ): Promise<RunTarget[]> {
    const origin = { author: authorOf(connection), commit: sha, speculative: key.pullRequest !== BRANCH };
    const { id } = await this.configurations.admit(stack, { directory, archive, ...origin });
    const targets = await this.starter.targetsOf(await this.store.load(id));
    if (targets.length > 0) return targets;
    throw new ProblemError('unknown_deployment', 'There is no deployment. Declare one in a .tfdeploy.hcl file.');
  }

  /** One transaction, so that a crash cannot leave runs that a second check would start again. */
  async #record(tracked: TrackedRef, head: Head, finding: Finding): Promise<void> {
    const { outcome, digest, paths = [], diagnostics, targets } = finding;
    const { key, task } = tracked;
    const id = newId('commit');
    await this.starter.inTransaction(async (tx, start) => {
      if (!(await isStillFollowed(tx, tracked))) throw new Error('The settings changed while a commit was fetched.');
      await task.confirm(tx);
      // The last runs of a branch stand until others take their place.
      if (targets || key.pullRequest !== BRANCH) {
        const merge = head.baseSha ? `, merged with ${head.baseSha.slice(0, 7)}` : '';
        const superseded = `Superseded by commit ${head.sha.slice(0, 7)}${merge}.`;
        await tx.gitCommit.updateMany({ where: { ...key, superseded: null }, data: { superseded } });
      }
      const runIds = targets ? await start(targets, await this.#orderFor(tx, tracked)) : [];
      const sealed = diagnostics && this.sealer.seal(COMMIT_DIAGNOSTICS, { id }, diagnostics);
      await tx.gitCommit.createMany({
        data: { id, ...key, ...head, checkedBase: head.baseSha, outcome, digest, paths, runIds, diagnostics: sealed },
      });
      await this.refs.requestReport(tx, key);
    });
    await this.refs.cancelSuperseded(key);
  }

  async #orderFor(tx: Transaction, { key, connection }: TrackedRef): Promise<RunOrder> {
    const stack = await this.stacks.byId(tx, connection.stackId);
    const order = { origin: 'commit', author: authorOf(connection), changedOnly: stack.changedOnly } as const;
    if (key.pullRequest !== BRANCH) return { ...order, kind: 'plan' };
    return { ...order, kind: 'apply', autoApprove: connection.autoApprove && allowsAutoApprove(stack) };
  }
}

/** It may have to wait behind uploads, and does not do that in memory. */
async function spooled(packed: PackedCommit): Promise<SpooledCommit> {
  return { ...packed, archive: await Spool.of(packed.archive) };
}

function conflictOf({ message }: MergeConflict): Finding {
  const detail = `${message} Merge the branch into the pull request or rebase it, and push.`;
  return { outcome: 'conflict', diagnostics: [{ severity: 'error', summary: 'Merge conflict', detail }] };
}

function authorOf({ repository }: { repository: string }): string {
  return repository.replace(/^\w+:\/\//, 'git:');
}

/** Holds the settings as they are until the transaction ends. */
async function isStillFollowed(tx: Transaction, { connection }: TrackedRef): Promise<boolean> {
  const { id, branch, directory, allowForks, autoApprove } = connection;
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM "GitConnection" WHERE id = ${id} AND branch = ${branch} AND directory = ${directory}
      AND "allowForks" = ${allowForks} AND "autoApprove" = ${autoApprove} FOR SHARE`;
  return rows.length > 0;
}
