import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Diagnostic,
  errorDiagnostic,
  isFinal,
  isProblem,
  type RoundPlan,
  type Run,
  type RunEvent,
  type RunSummary,
  type StackdClient,
} from '#contracts';
import { bold, planSummary, printable, red, renderPlan } from '#report';
import { diagnosticsOf } from '../failure.js';
import { eventLines } from '../render/status.js';
import { collect } from '../target.js';
import type { Screen } from '../terminal/screen.js';
import type { Terminal } from '../terminal/terminal.js';
import { isBusy, RunProgress } from './progress.js';

const QUEUE_POLL_MS = 2000;

export interface FollowContext {
  client: StackdClient;
  terminal: Terminal;
  screen: Screen;
  /** Once aborted, no further prompt is shown. */
  interrupted: AbortSignal;
  /** Stops following every run. */
  stop: (error: unknown) => void;
}

/** Follows one run: shows its progress and plans, and prompts for the approval of each round. */
export class Follower {
  readonly progress: RunProgress;
  /** Why following stopped before the run ended. */
  readonly problems: Diagnostic[] = [];
  /** The run awaits approval, and there is no terminal to prompt on. */
  leftWaiting = false;

  readonly #context: FollowContext;
  #run: Run;
  #plan?: RoundPlan;
  #prompt?: { round: number; controller: AbortController; settled: Promise<void> };

  constructor(summary: RunSummary, context: FollowContext) {
    this.#context = context;
    const emptyDetails = { components: [], changes: [], providers: [], atRisk: [], approvals: [], diagnostics: [] };
    this.#run = { changed: false, ...emptyDetails, ...summary };
    this.progress = new RunProgress(summary, Date.now());
  }

  /** The run as last seen. */
  get run(): Run {
    if (isFinal(this.#run.status) || this.leftWaiting) return this.#run;
    const { status, round: rounds, reason } = this.progress;
    return { ...this.#run, status, rounds, reason };
  }

  /** The plan of the latest round, once there is one. */
  get plan(): RoundPlan | undefined {
    return this.#plan;
  }

  async follow(): Promise<void> {
    const { client, screen, terminal } = this.#context;
    const ended = new AbortController();
    if (terminal.canRedraw) void this.#watchQueue(ended.signal);
    try {
      for await (const event of client.events(this.#run.id)) {
        this.progress.record(event, Date.now());
        if (event.type === 'run' && !this.#isPromptedRound(event)) this.#prompt?.controller.abort();
        if (this.#shouldPrint(event)) screen.print(eventLines(this.#run.deployment, event));
        if (event.type === 'plan' || (event.type === 'run' && event.status === 'awaiting_approval')) {
          await this.#review(event.round);
        }
        if (this.leftWaiting) return;
      }
      this.#run = await client.run(this.#run.id);
    } catch (error) {
      this.problems.push(...diagnosticsOf(error));
    } finally {
      ended.abort();
      this.#prompt?.controller.abort();
      await this.#prompt?.settled;
    }
  }

  /** No event reports that a job has started, so the live view asks which are still queued. */
  async #watchQueue(signal: AbortSignal): Promise<void> {
    const { progress } = this;
    while (await sleep(QUEUE_POLL_MS, true, { signal }).catch(() => false)) {
      const isActive = [...progress.components.values()].some(isBusy);
      // If the server is away, the event stream says so.
      const jobs = isActive
        ? await collect(this.#context.client.jobs(this.#run.id, { status: 'queued' })).catch(() => [])
        : [];
      progress.queued = new Set(jobs.map(({ component }) => component));
    }
  }

  #shouldPrint(event: RunEvent): boolean {
    if (event.type === 'run' && isFinal(event.status)) return false;
    if (!this.#context.terminal.canRedraw) return true;
    // The live view shows the rest, but is erased afterwards.
    return event.type === 'component' && ['applied', 'failed', 'cancelled', 'skipped'].includes(event.status);
  }

  #isPromptedRound({ status, round }: Extract<RunEvent, { type: 'run' }>): boolean {
    return round === this.#prompt?.round && (status === 'planning' || status === 'awaiting_approval');
  }

  async #review(round: number): Promise<void> {
    const { client, screen, terminal, interrupted } = this.#context;
    if (this.#prompt?.round === round) return;
    const shown = this.#plan?.round === round ? this.#plan : undefined;
    // Events are replayed from the start, so only the run itself can say whether this round still waits.
    const [plan, run] = await Promise.all([shown ?? client.plan(this.#run.id, round), client.run(this.#run.id)]);
    this.#plan = plan;
    this.#run = run;
    if (!shown) screen.print(['', ...renderPlan(plan, run.deployment, run.mode), '']);
    if (run.status !== 'awaiting_approval' || run.rounds !== round || interrupted.aborted) return;
    if (terminal.canAsk && !run.denied) {
      const controller = new AbortController();
      const settled = this.#askForApproval(plan, controller.signal, shown !== undefined).catch(this.#context.stop);
      this.#prompt = { round, controller, settled };
    } else {
      this.leftWaiting = true;
      this.progress.status = run.status;
      this.problems.push(whyLeftWaiting(run));
    }
  }

  async #askForApproval(plan: RoundPlan, dismissed: AbortSignal, recap: boolean): Promise<void> {
    const { client, screen, interrupted } = this.#context;
    const { id, destroy, mode } = this.#run;
    const deployment = printable(this.#run.deployment);
    const question = destroy ? red(`Destroy deployment ${deployment}?`) : `Apply this plan to ${deployment}?`;
    const lines = [
      ...(recap ? [planSummary(plan, mode)] : []),
      `${bold(question)} Only "yes" approves; anything else discards.`,
    ];
    const cancelled = AbortSignal.any([dismissed, interrupted]);
    const answer = await screen.ask(lines, bold('Answer: '), cancelled);
    if (interrupted.aborted) return;
    const decidedElsewhere = [`The plan for ${deployment} no longer waits for an answer here.`];
    if (dismissed.aborted) return screen.print(decidedElsewhere);
    try {
      const verdict = { round: plan.round };
      await (answer?.trim() === 'yes' ? client.approve(id, verdict) : client.discard(id, verdict));
    } catch (error) {
      if (isProblem(error, 'forbidden', 'deployment_locked', 'deployment_held')) {
        return screen.print([
          printable(error.message),
          `The plan waits for "stackd run approve ${id}". Ctrl-C cancels it.`,
        ]);
      }
      // In each case the run has moved on, and its events say how.
      if (!isProblem(error, 'not_awaiting_approval', 'run_finished', 'plan_stale')) throw error;
      screen.print([...decidedElsewhere, printable(error.message)]);
    }
  }
}

function whyLeftWaiting({ id, deployment, denied }: Run): Diagnostic {
  if (denied) {
    const ways = `Mend it and start a new run, and drop this one with "stackd run discard ${id}". Or ask an admin who is not its author for "stackd run override ${id} --reason TEXT".`;
    return errorDiagnostic(`A policy denied the plan for deployment "${deployment}"`, ways);
  }
  const advice = `There is no terminal to ask on. Approve it with "stackd run approve ${id}", or drop it with "stackd run discard ${id}".`;
  return errorDiagnostic(`The plan for deployment "${deployment}" awaits approval`, advice);
}
