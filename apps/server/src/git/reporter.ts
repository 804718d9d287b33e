import { createHash } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { GitHostName, GitOutcome, type Hold, isFinal } from '#contracts';
import { COMMENT_LIMITS, renderMarkdown, type ReportedRun } from '#report';
import { Database, type Transaction } from '../database/database.js';
import type { GitCommit } from '../database/generated/client.js';
import { Holds } from '../holds/holds.js';
import { TokenIssuer } from '../identity/token-issuer.js';
import { OutboxRunner } from '../outbox/outbox-runner.js';
import { runUrl } from '../outbox/run-url.js';
import { Postponed, type Task } from '../outbox/task.js';
import { RunEvents } from '../runs/run-events.js';
import { RunViews } from '../runs/run-views.js';
import { mostUrgent, verdictOn, withHold, WITHOUT_RUNS } from './commit-status.js';
import { BRANCH, Lines, TASKS, type Line } from './lines.js';
import { markerOf, writeComment } from './summary-comment.js';
import { Superseded } from './superseded.js';

const ATTEMPTS = 30;

/** Tells the host how a line's commits stand now, so a report that was held up is never out of date. */
@Injectable()
export class Reporter implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly runner: OutboxRunner,
    private readonly events: RunEvents,
    private readonly views: RunViews,
    private readonly holds: Holds,
    private readonly issuer: TokenIssuer,
    private readonly lines: Lines,
    private readonly superseded: Superseded,
  ) {}

  onModuleInit(): void {
    this.runner.register(TASKS.report, { attempts: ATTEMPTS, perform: (task) => this.#report(task) });
    this.events.observeStatus((tx, runId) => this.#noteChange(tx, runId));
    this.holds.observeChange((tx, runId) => this.#noteChange(tx, runId));
  }

  async #noteChange(tx: Transaction, runId: string): Promise<void> {
    const select = { connectionId: true, pullRequest: true };
    const key = await tx.gitCommit.findFirst({ where: { runIds: { has: runId } }, select });
    if (key) await this.lines.report(tx, key);
  }

  async #report(task: Task): Promise<void> {
    const line = await this.lines.open(task);
    if (!line) return;
    await this.superseded.cancelRuns(line.key);
    const commits = await this.db.gitCommit.findMany({
      where: { ...line.key, settled: false },
      orderBy: { sequence: 'asc' },
    });
    // What the host refuses, such as the status of a commit that was pushed over, must not hold up the rest.
    const failures: Error[] = [];
    const note = (error: Error): void => void failures.push(error);
    if (line.key.pullRequest !== BRANCH) await this.#comment(line).catch(note);
    for (const commit of commits) await this.#setStatus(line, commit).catch(note);
    const failure = failures.find((error) => error instanceof Postponed) ?? failures[0];
    if (failure) throw failure;
  }

  async #setStatus({ key, stack, repository, task }: Line, commit: GitCommit): Promise<void> {
    const outcome = GitOutcome.parse(commit.outcome);
    const runs = await this.views.summaries(commit.runIds);
    const ofRuns = outcome === 'started' ? verdictOn(runs.map(({ status }) => status)) : WITHOUT_RUNS[outcome];
    const held = await this.#firstHeld(commit);
    const verdict = held ? withHold(ofRuns, held.hold) : ofRuns;
    const urgent = held ?? mostUrgent(runs);
    const name = `stackd/${stack.name}/${key.pullRequest === BRANCH ? 'apply' : 'plan'}`;
    const lastStatus = `${verdict.state} ${verdict.description}`;
    // A commit that was run again has one status on the host, which is the newer runs'.
    const reruns = await this.db.gitCommit.count({
      where: { ...key, sha: commit.sha, sequence: { gt: commit.sequence } },
    });
    if (lastStatus !== commit.lastStatus && reruns === 0) {
      await task.confirm(this.db);
      await repository.setStatus(commit, { ...verdict, name, url: urgent && runUrl(this.issuer.url, urgent.id) });
    }
    const settled = !held && runs.every(({ status }) => isFinal(status));
    await this.db.gitCommit.updateMany({ where: { id: commit.id }, data: { lastStatus, settled } });
  }

  async #firstHeld({ runIds }: GitCommit): Promise<{ id: string; hold: Hold } | undefined> {
    const where = { id: { in: runIds }, deployment: { holds: { some: {} } } };
    for (const run of await this.db.run.findMany({ where, orderBy: { id: 'asc' } })) {
      const hold = await this.holds.concerning(this.db, run);
      if (hold) return { id: run.id, hold };
    }
    return undefined;
  }

  async #comment(line: Line): Promise<void> {
    const commit = await this.lines.newest(line.key);
    if (!commit) return;
    const commented = await this.db.gitCommit.findFirst({
      where: { ...line.key, commentId: { not: null } },
      orderBy: { sequence: 'desc' },
    });
    if (!commented && (commit.outcome === 'untouched' || commit.outcome === 'fork')) return;

    const body = await this.#commentOn(line, commit);
    const commentHash = createHash('sha256').update(body).digest('hex');
    if (commentHash === commented?.commentHash) return;
    await line.task.confirm(this.db);
    const commentId = await writeComment(line, commented?.commentId, body);
    await this.db.gitCommit.updateMany({ where: { id: commit.id }, data: { commentId, commentHash } });
  }

  async #commentOn(line: Line, commit: GitCommit): Promise<string> {
    const runs: ReportedRun[] = [];
    for (const id of commit.runIds) runs.push(await this.#reportedRun(id));
    const outcome = GitOutcome.parse(commit.outcome);
    const remark = outcome === 'started' ? 'This plan is never applied.' : WITHOUT_RUNS[outcome].description;
    const report = { stack: line.stack.name, runs, diagnostics: this.lines.diagnosticsOf(commit) };
    const limit = COMMENT_LIMITS[GitHostName.parse(line.connection.host)] - markerOf(line).length;
    return markerOf(line) + renderMarkdown({ ...report, note: `Commit ${commit.sha}. ${remark}` }, limit);
  }

  async #reportedRun(id: string): Promise<ReportedRun> {
    const run = await this.views.get(id);
    const url = runUrl(this.issuer.url, id);
    // Every edit counts against the host's limits, so the steps on the way to a plan are not told.
    if (!isFinal(run.status)) return { url, run: { ...run, status: 'planning', reason: null, diagnostics: [] } };
    // The plans of an old run have been deleted.
    const hasPlan = run.status === 'planned' && (await this.db.round.count({ where: { runId: id } })) > 0;
    return { url, run, plan: hasPlan ? await this.views.plan(id, undefined) : undefined };
  }
}
