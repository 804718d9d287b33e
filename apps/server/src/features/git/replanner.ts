import { Injectable } from '@nestjs/common';
import { Database, fromNow, type GitCommitRow, now } from '../../platform/index.js';
import { BRANCH, type TrackedRef, TrackedRefs } from './tracked-refs.js';

/** Of the open pull requests that touch a stack, those that were pushed to last keep up with the branch. */
const MAX_KEPT_CURRENT = 20;
const RATE = { count: 5, ms: 60_000 };

/** Has pull requests checked again after the branch has moved, at a pace that a busy branch cannot raise. */
@Injectable()
export class Replanner {
  constructor(
    private readonly db: Database,
    private readonly refs: TrackedRefs,
  ) {}

  /** Gives the time until it should be called again, which is Infinity if no pull request is left waiting. */
  async catchUp({ key, connection }: TrackedRef): Promise<number> {
    const branch = await this.refs.newest(key);
    if (!branch || !connection.pullRequests) return Infinity;
    const behind = await this.#behind(branch);
    if (behind.length === 0) return Infinity;

    const { connectionId } = key;
    const recent = await this.db.gitCommit.findMany({
      where: { connectionId, outdatedAt: { gt: fromNow(-RATE.ms) } },
      select: { pullRequest: true },
    });
    const due = behind
      .filter(({ pullRequest }) => !recent.some((each) => each.pullRequest === pullRequest))
      .toSorted((a, b) => lastLookedAt(a) - lastLookedAt(b))
      .slice(0, Math.max(RATE.count - recent.length, 0));
    await this.db.$transaction(async (tx) => {
      for (const { id, pullRequest } of due) {
        // The task's row before the commit's, in the order in which a check locks them.
        await this.refs.requestCheck(tx, { connectionId, pullRequest });
        await tx.gitCommit.updateMany({ where: { id }, data: { outdated: true, outdatedAt: now() } });
      }
    });
    return due.length < behind.length ? RATE.ms / 2 : Infinity;
  }

  /** The heads of open pull requests whose outcome may no longer hold. */
  async #behind({ connectionId, sha, paths }: GitCommitRow): Promise<GitCommitRow[]> {
    const open = await this.db.gitCommit.findMany({
      where: { connectionId, pullRequest: { not: BRANCH }, superseded: null, outcome: { not: 'fork' } },
    });
    const untouched = open.filter(({ outcome }) => outcome === 'untouched');
    const touching = await this.#lastPushed(open.filter(({ outcome }) => outcome !== 'untouched'));
    return [
      ...touching.filter(({ checkedBase }) => checkedBase !== sha),
      ...untouched.filter((each) => paths.some((path) => !each.paths.includes(path))),
    ].filter(({ outdated }) => !outdated);
  }

  /** A head has a row for each time that it was merged, and the first tells when it was pushed. */
  async #lastPushed(heads: GitCommitRow[]): Promise<GitCommitRow[]> {
    if (heads.length <= MAX_KEPT_CURRENT) return heads;
    const newest = await this.db.gitCommit.groupBy({
      by: ['pullRequest'],
      where: { OR: heads.map(({ connectionId, pullRequest, sha }) => ({ connectionId, pullRequest, sha })) },
      orderBy: { _min: { sequence: 'desc' } },
      take: MAX_KEPT_CURRENT,
    });
    return heads.filter((head) => newest.some(({ pullRequest }) => pullRequest === head.pullRequest));
  }
}

function lastLookedAt({ outdatedAt, createdAt }: GitCommitRow): number {
  return (outdatedAt ?? createdAt).getTime();
}
