import { Injectable, type OnModuleInit } from '@nestjs/common';
import { OutboxRunner } from '../../platform/index.js';
import { CommitRunner } from './commit-runner.js';
import type { PullRequest } from './hosts/host.js';
import { Replanner } from './replanner.js';
import { touches } from './touches.js';
import { BRANCH, TASKS, type TrackedRef, TrackedRefs } from './tracked-refs.js';

/** GitHub does not repeat a delivery that failed, so the branch is also polled. */
const POLL_MS = 5 * 60_000;
/** A host's API can be a moment behind its deliveries. */
const RECHECK_MS = 30_000;
const ATTEMPTS = 30;
/** GitHub lists no more. */
const MAX_CHANGED_FILES = 3000;

/** Asks the host for a tracked ref's head as it is now, so the order and number of deliveries cannot matter. */
@Injectable()
export class RefWatcher implements OnModuleInit {
  constructor(
    private readonly runner: OutboxRunner,
    private readonly refs: TrackedRefs,
    private readonly commits: CommitRunner,
    private readonly replanner: Replanner,
  ) {}

  onModuleInit(): void {
    this.runner.register(TASKS.branch, {
      attempts: Infinity,
      perform: async (task) => {
        const tracked = await this.refs.open(task);
        if (!tracked) return undefined;
        await this.#checkBranch(tracked);
        const replanInMs = await this.replanner.catchUp(tracked);
        return { againInMs: Math.min(task.wasRequested ? RECHECK_MS : POLL_MS, replanInMs) };
      },
    });
    this.runner.register(TASKS.pullRequest, {
      attempts: ATTEMPTS,
      perform: async (task) => {
        const tracked = await this.refs.open(task);
        if (tracked) await this.#checkPullRequest(tracked);
        return tracked && task.wasRequested ? { againInMs: RECHECK_MS } : undefined;
      },
    });
  }

  async #checkBranch(tracked: TrackedRef): Promise<void> {
    const { key, connection, repository } = tracked;
    const head = { sha: await repository.headOf(connection.branch), ref: connection.branch };
    const seen = await this.refs.newest(key);
    if (seen?.sha === head.sha && !seen.again) return;
    const lastRun = seen?.again ? null : await this.refs.newest(key, { outcome: 'started' });
    await this.commits.run(tracked, head, lastRun?.digest);
  }

  async #checkPullRequest(tracked: TrackedRef): Promise<void> {
    const { key, connection, repository } = tracked;
    const pull = await repository.pullRequest(key.pullRequest);
    if (!pull) return this.commits.abandon(tracked, 'The pull request was closed.');
    if (pull.targetBranch !== connection.branch || !connection.pullRequests)
      return this.commits.abandon(tracked, 'The stack no longer follows the pull request.');

    const head = { sha: pull.sha, ref: pull.ref };
    const seen = await this.refs.newest(key);
    const standing = seen?.sha === head.sha && !seen.again && !seen.superseded ? seen : undefined;
    if (standing && !standing.outdated) return;
    if (!seen?.again && (!standing || standing.outcome === 'untouched')) {
      const { paths = [] } = (await this.refs.newest({ ...key, pullRequest: BRANCH })) ?? {};
      if (!(await touchesStack(tracked, pull, paths))) return this.commits.pass(tracked, head, 'untouched', paths);
    }
    if (pull.isFromFork && !connection.allowForks) return this.commits.pass(tracked, head, 'fork');
    // The base that a host gives with a pull request can be as old as the pull request.
    const baseSha = await repository.headOf(connection.branch);
    return this.commits.run(tracked, { ...head, baseSha }, standing?.digest);
  }
}

/** True when in doubt. To make the stack reach another folder, a pull request must change one that it has. */
async function touchesStack(
  { key, connection, repository }: TrackedRef,
  { changedFileCount }: PullRequest,
  branchPaths: string[],
): Promise<boolean> {
  if (branchPaths.length === 0 || !changedFileCount || changedFileCount > MAX_CHANGED_FILES) return true;
  const paths = [connection.directory, ...branchPaths];
  let listed = 0;
  for await (const names of repository.changedFiles(key.pullRequest)) {
    if (names.some((name) => touches(name, paths))) return true;
    listed++;
  }
  return listed < changedFileCount;
}
