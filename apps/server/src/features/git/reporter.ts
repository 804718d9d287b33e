import { createHash } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { GitHostName, GitOutcome, isFinal } from '#contracts';
import { codeSpan, COMMENT_LIMITS, renderMarkdown, type ReportedRun } from '#report';
import { Holds } from '../../domains/deployments/index.js';
import { RunEvents, RunViews } from '../../domains/execution/index.js';
import {
  Database,
  type GitCommitRow,
  OutboxRunner,
  type OutboxTask,
  Postponed,
  PublicUrl,
  type Transaction,
} from '../../platform/index.js';
import { mostUrgent, summaryOf, withHold, WITHOUT_RUNS } from './commit-status.js';
import type { CommitStatus } from './hosts/host.js';
import { markerOf, writeComment } from './summary-comment.js';
import { BRANCH, TASKS, type TrackedRef, TrackedRefs } from './tracked-refs.js';

const ATTEMPTS = 30;

/** Tells the host the present status of a tracked ref's commits, so a report that was held up is never out of date. */
@Injectable()
export class Reporter implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly runner: OutboxRunner,
    private readonly events: RunEvents,
    private readonly views: RunViews,
    private readonly holds: Holds,
    private readonly publicUrl: PublicUrl,
    private readonly refs: TrackedRefs,
  ) {}

  onModuleInit(): void {
    this.runner.register(TASKS.report, { attempts: ATTEMPTS, perform: (task) => this.#report(task) });
    this.events.observeStatus((tx, runId) => this.#noteChange(tx, runId));
    this.holds.observeChange((tx, runId) => this.#noteChange(tx, runId));
  }

  async #noteChange(tx: Transaction, runId: string): Promise<void> {
    const select = { connectionId: true, pullRequest: true };
    const key = await tx.gitCommit.findFirst({ where: { runIds: { has: runId } }, select });
    if (key) await this.refs.requestReport(tx, key);
  }

  async #report(task: OutboxTask): Promise<void> {
    const tracked = await this.refs.open(task);
    if (!tracked) return;
    await this.refs.cancelSuperseded(tracked.key);
    const commits = await this.db.gitCommit.findMany({
      where: { ...tracked.key, settled: false },
      orderBy: { sequence: 'asc' },
    });
    // What the host refuses, such as the status of a commit that was pushed over, must not hold up the rest.
    const failures: Error[] = [];
    const note = (error: Error): void => void failures.push(error);
    if (tracked.key.pullRequest !== BRANCH) await this.#comment(tracked).catch(note);
    for (const commit of commits) await this.#setStatus(tracked, commit).catch(note);
    const failure = failures.find((error) => error instanceof Postponed) ?? failures[0];
    if (failure) throw failure;
  }

  async #setStatus(tracked: TrackedRef, commit: GitCommitRow): Promise<void> {
    const { key, stack } = tracked;
    const outcome = GitOutcome.parse(commit.outcome);
    const runs = await this.views.summaries(commit.runIds);
    const ofRuns = outcome === 'started' ? summaryOf(runs) : WITHOUT_RUNS[outcome];
    const held = await this.views.firstHeld(commit.runIds);
    const summary = held ? withHold(ofRuns, held.hold) : ofRuns;
    const urgent = held ?? mostUrgent(runs);
    const name = `stackd/${stack.name}/${key.pullRequest === BRANCH ? 'apply' : 'plan'}`;
    const lastStatus = `${summary.state} ${summary.description}`;
    // A commit that was run again has one status on the host, which is the newer runs'.
    const reruns = await this.db.gitCommit.count({
      where: { ...key, sha: commit.sha, sequence: { gt: commit.sequence } },
    });
    if (lastStatus !== commit.lastStatus && reruns === 0)
      await this.#send(tracked, commit, { ...summary, name, url: urgent && this.publicUrl.ofRun(urgent.id) });
    const settled = !held && runs.every(({ status }) => isFinal(status));
    await this.db.gitCommit.updateMany({ where: { id: commit.id }, data: { lastStatus, settled } });
  }

  async #send({ key, repository, task }: TrackedRef, commit: GitCommitRow, status: CommitStatus): Promise<void> {
    const { sha, ref, createdAt: seenAt } = commit;
    // Earlier runs of the commit may have left its status pending.
    const where = { ...key, sha, pipelines: { isEmpty: false } };
    const pending = await this.db.gitCommit.findMany({ where, select: { pipelines: true } });
    const pullRequest = key.pullRequest === BRANCH ? undefined : key.pullRequest;
    const target = { sha, ref, pullRequest, seenAt, pipelines: pending.flatMap((each) => each.pipelines) };
    await task.confirm(this.db);
    const pipelines = await repository.setStatus(target, status);
    if (status.state === 'pending')
      await this.db.gitCommit.updateMany({ where: { id: commit.id }, data: { pipelines } });
    else await this.db.gitCommit.updateMany({ where, data: { pipelines: [] } });
  }

  async #comment(tracked: TrackedRef): Promise<void> {
    const commit = await this.refs.newest(tracked.key);
    if (!commit) return;
    const commented = await this.db.gitCommit.findFirst({
      where: { ...tracked.key, commentId: { not: null } },
      orderBy: { sequence: 'desc' },
    });
    if (!commented && (commit.outcome === 'untouched' || commit.outcome === 'fork')) return;

    const body = await this.#commentOn(tracked, commit);
    const commentHash = createHash('sha256').update(body).digest('hex');
    if (commentHash === commented?.commentHash) return;
    await tracked.task.confirm(this.db);
    const commentId = await writeComment(tracked, commented?.commentId, body);
    await this.db.gitCommit.updateMany({ where: { id: commit.id }, data: { commentId, commentHash } });
  }

  async #commentOn(tracked: TrackedRef, commit: GitCommitRow): Promise<string> {
    const runs: ReportedRun[] = [];
    // A deleted deployment has taken its runs along.
    for (const { id } of await this.views.summaries(commit.runIds)) runs.push(await this.#reportedRun(id));
    const outcome = GitOutcome.parse(commit.outcome);
    const remark = outcome === 'started' ? 'This plan is never applied.' : WITHOUT_RUNS[outcome].description;
    const report = { stack: tracked.stack.name, runs, diagnostics: this.refs.diagnosticsOf(commit) };
    const limit = COMMENT_LIMITS[GitHostName.parse(tracked.connection.host)] - markerOf(tracked).length;
    return markerOf(tracked) + renderMarkdown({ ...report, note: `${subjectOf(tracked, commit)} ${remark}` }, limit);
  }

  async #reportedRun(id: string): Promise<ReportedRun> {
    const run = await this.views.get(id);
    const url = this.publicUrl.ofRun(id);
    // Every edit counts against the host's limits, so the steps on the way to a plan are not told.
    if (!isFinal(run.status)) return { url, run: { ...run, status: 'planning', reason: null, diagnostics: [] } };
    return { url, run, plan: run.status === 'planned' || run.denied ? await this.views.findPlan(id) : undefined };
  }
}

function subjectOf({ connection }: TrackedRef, { sha, baseSha, outcome }: GitCommitRow): string {
  if (!baseSha) return `Commit ${sha}.`;
  const verb = outcome === 'conflict' ? ' cannot be merged' : ', merged';
  return `Commit ${sha}${verb} with ${codeSpan(connection.branch)} at ${baseSha}.`;
}
