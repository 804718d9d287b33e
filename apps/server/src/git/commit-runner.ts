import { Injectable } from '@nestjs/common';
import { ProblemError, type Diagnostic, type GitOutcome } from '#contracts';
import { packCommit, Spool, type PackedCommit } from '#sources';
import { Database, type Transaction } from '../database/database.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { createRuns, type RunTarget } from '../runs/create-runs.js';
import { RunStarter } from '../runs/run-starter.js';
import { Scheduler } from '../runs/scheduler.js';
import { Settings } from '../settings.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { ConfigurationsService } from '../stacks/configurations.service.js';
import { BRANCH, Lines, type Line } from './lines.js';
import { Superseded } from './superseded.js';
import { AddressPolicy } from '#network';

interface Head {
  sha: string;
  ref: string;
}

type SpooledCommit = Omit<PackedCommit, 'archive'> & { archive: Spool };

interface Finding {
  outcome: GitOutcome;
  packed?: SpooledCommit;
  diagnostics?: Diagnostic[];
  targets?: RunTarget[];
}

/** Acts on a line's new head, and records it. */
@Injectable()
export class CommitRunner {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly settings: Settings,
    private readonly addresses: AddressPolicy,
    private readonly lines: Lines,
    private readonly configurations: ConfigurationsService,
    private readonly store: ConfigurationStore,
    private readonly starter: RunStarter,
    private readonly scheduler: Scheduler,
    private readonly superseded: Superseded,
  ) {}

  /** Starts runs, unless the stack's files have errors or still have this digest. */
  async run(line: Line, head: Head, lastDigest?: string | null): Promise<void> {
    const { connection, token, task } = line;
    const source = {
      repository: `${connection.repository}.git`,
      token,
      commit: head.sha,
      directory: connection.directory,
    };
    let packed: SpooledCommit | undefined;
    let finding: Finding;
    try {
      const access = { ...this.settings.sources, addresses: this.addresses };
      packed = await packCommit(source, access, task.signal).then<SpooledCommit>(spooled);
      await using _archive = packed.archive;
      const isSame = packed.digest === lastDigest;
      finding = isSame ? { outcome: 'untouched' } : { outcome: 'started', targets: await this.#admit(line, packed) };
    } catch (error) {
      if (!(error instanceof ProblemError) || error.code === 'unavailable') throw error;
      const summary = "Cannot use the stack's files";
      const diagnostics = error.diagnostics ?? [{ severity: 'error', summary, detail: error.message }];
      finding = { outcome: 'invalid', diagnostics };
    }
    await this.#record(line, head, { ...finding, packed });
  }

  pass(line: Line, head: Head, outcome: 'untouched' | 'fork'): Promise<void> {
    return this.#record(line, head, { outcome });
  }

  async abandon({ key, task }: Line, reason: string): Promise<void> {
    await this.db.$transaction(async (tx) => {
      await task.confirm(tx);
      const { count } = await tx.gitCommit.updateMany({
        where: { ...key, superseded: null },
        data: { superseded: reason },
      });
      if (count > 0) await this.lines.report(tx, key);
    });
  }

  async #admit({ key, stack, connection }: Line, { archive, directory }: SpooledCommit): Promise<RunTarget[]> {
    const origin = { author: authorOf(connection), speculative: key.pullRequest !== BRANCH };
    const { id } = await this.configurations.admit(stack, { directory, archive, ...origin });
    const targets = await this.starter.targetsOf(await this.store.load(id));
    if (targets.length > 0) return targets;
    throw new ProblemError('unknown_deployment', 'There is no deployment. Declare one in a .tfdeploy.hcl file.');
  }

  /** One transaction, so that a crash cannot leave runs that a second look would start again. */
  async #record(line: Line, head: Head, { outcome, packed, diagnostics, targets }: Finding): Promise<void> {
    const { key, task } = line;
    const id = newId('commit');
    const started = await this.db.$transaction(async (tx) => {
      if (!(await isStillFollowed(tx, line))) throw new Error('The settings changed while a commit was fetched.');
      await task.confirm(tx);
      // The last runs of a branch stand until others take their place.
      if (targets || key.pullRequest !== BRANCH) {
        const superseded = `Superseded by commit ${head.sha.slice(0, 7)}.`;
        await tx.gitCommit.updateMany({ where: { ...key, superseded: null }, data: { superseded } });
      }
      const runIds = targets ? await this.#createRuns(tx, line, targets) : [];
      const sealed = diagnostics && this.sealer.sealJson(`GitCommit.diagnostics:${id}`, diagnostics);
      const { digest, paths = [] } = packed ?? {};
      await tx.gitCommit.createMany({
        data: { id, ...key, ...head, outcome, digest, paths, runIds, diagnostics: sealed },
      });
      await this.lines.report(tx, key);
      return runIds;
    });
    await this.superseded.cancelRuns(key);
    for (const runId of started) this.scheduler.wake(runId);
  }

  async #createRuns(tx: Transaction, { key, connection }: Line, targets: RunTarget[]): Promise<string[]> {
    const author = authorOf(connection);
    if (key.pullRequest !== BRANCH) return createRuns(tx, targets, { operation: 'plan', autoApprove: false, author });
    const { separateApprover } = await tx.stack.findUniqueOrThrow({ where: { id: connection.stackId } });
    return createRuns(tx, targets, {
      operation: 'apply',
      autoApprove: connection.autoApprove && !separateApprover,
      author,
    });
  }
}

/** It may have to wait behind uploads, and does not do that in memory. */
async function spooled(packed: PackedCommit): Promise<SpooledCommit> {
  return { ...packed, archive: await Spool.of(packed.archive) };
}

function authorOf({ repository }: { repository: string }): string {
  return repository.replace(/^\w+:\/\//, 'git:');
}

/** Holds the settings as they are until the transaction ends. */
async function isStillFollowed(tx: Transaction, { connection }: Line): Promise<boolean> {
  const { id, branch, directory, allowForks, autoApprove } = connection;
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM "GitConnection" WHERE id = ${id} AND branch = ${branch} AND directory = ${directory}
      AND "allowForks" = ${allowForks} AND "autoApprove" = ${autoApprove} FOR SHARE`;
  return rows.length > 0;
}
