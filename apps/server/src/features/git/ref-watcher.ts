import { Injectable, type OnModuleInit } from '@nestjs/common';
import { OutboxRunner } from '../../platform/index.js';
import { CommitRunner } from './commit-runner.js';
import { hostOf } from './hosts/hosts.js';
import { touches } from './touches.js';
import { BRANCH, TASKS, type TrackedRef, TrackedRefs } from './tracked-refs.js';

/** GitHub does not repeat a delivery that failed, so the branch is also polled. */
const POLL_MS = 5 * 60_000;
/** A host's API can be a moment behind its deliveries. */
const RECHECK_MS = 30_000;
const ATTEMPTS = 30;

/** Asks the host for a tracked ref's head as it is now, so the order and number of deliveries cannot matter. */
@Injectable()
export class RefWatcher implements OnModuleInit {
  constructor(
    private readonly runner: OutboxRunner,
    private readonly refs: TrackedRefs,
    private readonly commits: CommitRunner,
  ) {}

  onModuleInit(): void {
    this.runner.register(TASKS.branch, {
      attempts: Infinity,
      perform: async (task) => {
        const tracked = await this.refs.open(task);
        if (tracked) await this.#checkBranch(tracked);
        return tracked && { againInMs: task.wasRequested ? RECHECK_MS : POLL_MS };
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
    const { isOpen, targetBranch, isFromFork, sha, ref } = await repository.pullRequest(key.pullRequest);
    if (!isOpen) return this.commits.abandon(tracked, 'The pull request was closed.');
    if (targetBranch !== connection.branch || !connection.pullRequests)
      return this.commits.abandon(tracked, 'The stack no longer follows the pull request.');

    const seen = await this.refs.newest(key);
    if (seen?.sha === sha && !seen.again && !seen.superseded) return;
    if (!seen?.again && !(await this.#touchesStack(tracked)))
      return this.commits.pass(tracked, { sha, ref }, 'untouched');
    if (isFromFork && !connection.allowForks) return this.commits.pass(tracked, { sha, ref }, 'fork');
    return this.commits.run(tracked, { sha, ref });
  }

  /** True when in doubt. To make the stack reach another folder, a pull request must change one that it has. */
  async #touchesStack({ key, connection, repository }: TrackedRef): Promise<boolean> {
    const base = await this.refs.newest({ ...key, pullRequest: BRANCH });
    if (!base || base.paths.length === 0) return true;
    const paths = [connection.directory, ...base.paths];
    let count = 0;
    for await (const names of repository.changedFiles(key.pullRequest)) {
      if (++count >= hostOf(connection).maxChangedFiles || names.some((name) => touches(name, paths))) return true;
    }
    // GitLab lists none until it has worked the diff out.
    return count === 0;
  }
}
