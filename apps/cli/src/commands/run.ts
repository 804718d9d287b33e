import { type Job, type RunStatus, type RunSummary, type RunDecision, isProblem, otherDiagnostics } from '#contracts';
import { bold, paragraphs, printable, printableLines, renderDiagnostics, renderPlan, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { reportOutcome } from '../follow/outcome.js';
import { FollowSession } from '../follow/session.js';
import { renderAftermath } from '../render/aftermath.js';
import { renderHold } from '../render/hold.js';
import { operationOf, renderRun } from '../render/run.js';
import { statusWithReason } from '../render/status.js';
import { collect, stackName, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface RunOptions {
  id: string;
}

interface ListOptions extends DeploymentOptions {
  allStacks?: boolean;
  status?: string;
  driftChecks?: boolean;
  limit: number;
}

export async function listRuns(terminal: Terminal, options: ListOptions): Promise<void> {
  const client = await connect(terminal);
  const { deployment, driftChecks, limit } = options;
  // The server checks it, and its refusal lists the valid statuses.
  const status = options.status as RunStatus | undefined;
  // Asked for by name, so that a misspelt stack is an error rather than an empty list.
  const stack = options.allStacks ? undefined : (await client.stack(stackName(options))).name;
  const runs = await collect(
    client.allRuns({ stack, deployment, status, driftChecks: driftChecks ? 'true' : 'false' }),
    limit,
  );
  const rows = runs.map((run) => [
    run.id,
    stack ? run.deployment : `${run.stack}/${run.deployment}`,
    operationOf(run),
    run.status,
    time(run.createdAt),
    run.reason ?? (run.drifted ? 'Found drift.' : ''),
  ]);
  const header = ['ID', 'DEPLOYMENT', 'OPERATION', 'STATUS', 'CREATED', 'REASON'];
  terminal.report(runs, table(header, rows, 'There are no runs.'));
}

export async function showRun(terminal: Terminal, { id }: RunOptions): Promise<void> {
  const client = await connect(terminal);
  const run = await client.run(id);
  // A round has no plan until all of it is planned.
  const plan = run.rounds === 0 ? undefined : await client.plan(id, run.rounds).catch(ignoreNotFound);
  const planLines = plan ? renderPlan(plan, run.deployment, run.mode) : [];
  const hold = run.hold ? renderHold(run, run.hold) : [];
  const diagnostics = renderDiagnostics(otherDiagnostics(run));
  terminal.report({ ...run, plan }, paragraphs([renderRun(run), planLines, diagnostics, renderAftermath(run), hold]));
}

export async function followRun(terminal: Terminal, { id }: RunOptions): Promise<void> {
  const session = await FollowSession.open(terminal);
  await reportOutcome(terminal, session.client, await session.watch(await session.client.run(id)));
}

export function approveRun(terminal: Terminal, options: RunOptions & RunDecision): Promise<void> {
  return approveOrDiscard(terminal, 'approve', options);
}

export function discardRun(terminal: Terminal, options: RunOptions & RunDecision): Promise<void> {
  return approveOrDiscard(terminal, 'discard', options);
}

export async function cancelRun(
  terminal: Terminal,
  { id, force, comment }: RunOptions & { force?: boolean; comment?: string },
): Promise<void> {
  const run = await (await connect(terminal)).cancel(id, { force, comment });
  terminal.report(run, [
    `Asked to ${force ? 'kill' : 'cancel'} ${nameOf(run)}. Its status is ${statusWithReason(run)}`,
  ]);
}

export async function printLogs(
  terminal: Terminal,
  { id, component, debug }: RunOptions & { component?: string; debug?: boolean },
): Promise<void> {
  const client = await connect(terminal);
  if (debug && !(await client.run(id)).debug)
    throw new CommandError(`Run ${id} has no debug logs`, 'Start a new run with --debug.');
  const isWanted = (job: Job): boolean => job.startedAt !== null && job.component === (component ?? job.component);
  const jobs = await collect(client.jobs(id), Infinity, isWanted);
  const logs = [];
  for (const job of jobs.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))) {
    const log = (await (debug ? client.debugLog(job.id) : client.log(job.id)).catch(ignoreNotFound)) ?? '';
    if (terminal.json) logs.push({ ...job, log });
    else if (log) terminal.print([jobHeading(job), ...printableLines(log.trimEnd()), '']);
  }
  if (terminal.json) terminal.printJson(logs);
  else if (jobs.length === 0) terminal.warn([`No job of this run${component ? ' and component' : ''} has started.`]);
}

async function approveOrDiscard(
  terminal: Terminal,
  verb: 'approve' | 'discard',
  { id, round, comment }: RunOptions & RunDecision,
): Promise<void> {
  const client = await connect(terminal);
  // With the round named, a request that is sent twice cannot reach the next one.
  const run = await client[verb](id, { round: round ?? ((await client.run(id)).rounds || 1), comment });
  const approved = `Approved ${nameOf(run)}. Follow it with "stackd run follow ${printable(run.id)}".`;
  terminal.report(run, [verb === 'approve' ? approved : `Discarded ${nameOf(run)}.`]);
}

function nameOf({ id, deployment }: RunSummary): string {
  return printable(`${id} of deployment ${deployment}`);
}

function jobHeading({ kind, component, round, status, id }: Job): string {
  return bold(printable(`── ${kind}${component ? ` ${component}` : ''}, round ${round}: ${status} (${id})`));
}

function ignoreNotFound(error: unknown): undefined {
  if (isProblem(error, 'not_found')) return undefined;
  throw error;
}
