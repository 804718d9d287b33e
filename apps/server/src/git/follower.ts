import { Injectable, type OnModuleInit } from '@nestjs/common';
import { OutboxRunner } from '../outbox/outbox-runner.js';
import { CommitRunner } from './commit-runner.js';
import { hostOf } from './hosts/hosts.js';
import { BRANCH, Lines, TASKS, type Line } from './lines.js';
import { touches } from './touches.js';

/** GitHub does not repeat a delivery that failed, so the branch is also looked at unasked. */
const POLL_MS = 5 * 60_000;
/** A host's API can be a moment behind its deliveries. */
const SECOND_LOOK_MS = 30_000;
const ATTEMPTS = 30;

/** Asks the host for a line's head as it is now, so the order and number of deliveries cannot matter. */
@Injectable()
export class Follower implements OnModuleInit {
  constructor(
    private readonly runner: OutboxRunner,
    private readonly lines: Lines,
    private readonly commits: CommitRunner,
  ) {}

  onModuleInit(): void {
    this.runner.register(TASKS.branch, {
      attempts: Infinity,
      perform: async (task) => {
        const line = await this.lines.open(task);
        if (line) await this.#lookAtBranch(line);
        return line && { againInMs: task.wasAsked ? SECOND_LOOK_MS : POLL_MS };
      },
    });
    this.runner.register(TASKS.pullRequest, {
      attempts: ATTEMPTS,
      perform: async (task) => {
        const line = await this.lines.open(task);
        if (line) await this.#lookAtPullRequest(line);
        return line && task.wasAsked ? { againInMs: SECOND_LOOK_MS } : undefined;
      },
    });
  }

  async #lookAtBranch(line: Line): Promise<void> {
    const { key, connection, repository } = line;
    const head = { sha: await repository.headOf(connection.branch), ref: connection.branch };
    const seen = await this.lines.newest(key);
    if (seen?.sha === head.sha && !seen.again) return;
    const lastRun = seen?.again ? null : await this.lines.newest(key, { outcome: 'started' });
    await this.commits.run(line, head, lastRun?.digest);
  }

  async #lookAtPullRequest(line: Line): Promise<void> {
    const { key, connection, repository } = line;
    const { isOpen, targetBranch, isFromFork, sha, ref } = await repository.pullRequest(key.pullRequest);
    if (!isOpen) return this.commits.abandon(line, 'The pull request was closed.');
    if (targetBranch !== connection.branch || !connection.pullRequests)
      return this.commits.abandon(line, 'The stack no longer follows the pull request.');

    const seen = await this.lines.newest(key);
    if (seen?.sha === sha && !seen.again && !seen.superseded) return;
    if (!seen?.again && !(await this.#touchesStack(line))) return this.commits.pass(line, { sha, ref }, 'untouched');
    if (isFromFork && !connection.allowForks) return this.commits.pass(line, { sha, ref }, 'fork');
    return this.commits.run(line, { sha, ref });
  }

  /** True when in doubt. To make the stack reach another folder, a pull request must change one that it has. */
  async #touchesStack({ key, connection, repository }: Line): Promise<boolean> {
    const base = await this.lines.newest({ ...key, pullRequest: BRANCH });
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
