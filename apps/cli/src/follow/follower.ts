import { isFinal, type Diagnostic, type RoundPlan, type Run, type RunEvent, type RunSummary, type StackdClient, isProblem } from '#contracts';
import { bold, planSummary, printable, red, renderPlan } from '#report';
import { diagnosticsOf, errorDiagnostic } from '../failure.js';
import { eventLines } from '../render/status.js';
import type { Screen } from '../terminal/screen.js';
import type { Terminal } from '../terminal/terminal.js';
import { RunProgress } from './progress.js';

export interface Surroundings {
  client: StackdClient;
  terminal: Terminal;
  screen: Screen;
  /** Once aborted, nothing more is asked. */
  interrupted: AbortSignal;
  /** Gives up on every run. */
  leave: (error: unknown) => void;
}

/** Follows one run: shows its progress and plans, and gets each round its verdict. */
export class Follower {
  readonly progress: RunProgress;
  /** Why the run was not seen to its end. */
  readonly problems: Diagnostic[] = [];
  /** It waits for an approval that cannot be asked for here. */
  leftWaiting = false;

  readonly #around: Surroundings;
  #run: Run;
  #plan?: RoundPlan;
  #question?: { round: number; withdrawal: AbortController; settled: Promise<void> };

  constructor(summary: RunSummary, around: Surroundings) {
    this.#around = around;
    const nothingYet = { components: [], changes: [], providers: [], atRisk: [], approvals: [], diagnostics: [] };
    this.#run = { changed: false, ...nothingYet, ...summary };
    this.progress = new RunProgress(summary, Date.now());
  }

  /** The run as last seen. */
  get run(): Run {
    if (isFinal(this.#run.status) || this.leftWaiting) return this.#run;
    const { status, round: rounds, reason } = this.progress;
    return { ...this.#run, status, rounds, reason };
  }

  /** That of its latest round, once there is one. */
  get plan(): RoundPlan | undefined {
    return this.#plan;
  }

  async follow(): Promise<void> {
    const { client, screen } = this.#around;
    try {
      for await (const event of client.events(this.#run.id)) {
        this.progress.record(event, Date.now());
        if (event.type === 'run' && !this.#isAskedAbout(event)) this.#question?.withdrawal.abort();
        if (this.#deservesLine(event)) screen.print(eventLines(this.#run.deployment, event));
        if (event.type === 'plan' || (event.type === 'run' && event.status === 'awaiting_approval')) {
          await this.#review(event.round);
        }
        if (this.leftWaiting) return;
      }
      this.#run = await client.run(this.#run.id);
    } catch (error) {
      this.problems.push(...diagnosticsOf(error));
    } finally {
      this.#question?.withdrawal.abort();
      await this.#question?.settled;
    }
  }

  #deservesLine(event: RunEvent): boolean {
    if (event.type === 'run' && isFinal(event.status)) return false;
    if (!this.#around.terminal.canRedraw) return true;
    // The live view shows the rest, but leaves no trace.
    return event.type === 'component' && ['applied', 'failed', 'skipped'].includes(event.status);
  }

  #isAskedAbout({ status, round }: Extract<RunEvent, { type: 'run' }>): boolean {
    return round === this.#question?.round && (status === 'planning' || status === 'awaiting_approval');
  }

  async #review(round: number): Promise<void> {
    const { client, screen, terminal, interrupted } = this.#around;
    if (this.#question?.round === round) return;
    const shown = this.#plan?.round === round ? this.#plan : undefined;
    // Events are replayed from the start, so only the run itself can say whether this round still waits.
    const [plan, run] = await Promise.all([shown ?? client.plan(this.#run.id, round), client.run(this.#run.id)]);
    this.#plan = plan;
    this.#run = run;
    if (!shown) screen.print(['', ...renderPlan(plan, run.deployment, run.mode), '']);
    if (run.status !== 'awaiting_approval' || run.rounds !== round || interrupted.aborted) return;
    if (terminal.canAsk) {
      const withdrawal = new AbortController();
      const settled = this.#decide(plan, withdrawal.signal, shown !== undefined).catch(this.#around.leave);
      this.#question = { round, withdrawal, settled };
    } else {
      this.leftWaiting = true;
      this.progress.status = run.status;
      const wayOut = `There is no terminal to ask on. Approve it with "stackd run approve ${run.id}", or drop it with "stackd run discard ${run.id}".`;
      this.problems.push(errorDiagnostic(`The plan for deployment "${run.deployment}" awaits approval`, wayOut));
    }
  }

  async #decide(plan: RoundPlan, withdrawn: AbortSignal, recap: boolean): Promise<void> {
    const { client, screen, interrupted } = this.#around;
    const { id, destroy, mode } = this.#run;
    const deployment = printable(this.#run.deployment);
    const question = destroy ? red(`Destroy deployment ${deployment}?`) : `Apply this plan to ${deployment}?`;
    const lines = [
      ...(recap ? [planSummary(plan, mode)] : []),
      `${bold(question)} Only "yes" approves; anything else discards.`,
    ];
    const moot = AbortSignal.any([withdrawn, interrupted]);
    const answer = await screen.ask(lines, bold('Answer: '), moot);
    if (interrupted.aborted) return;
    const decidedElsewhere = [`The plan for ${deployment} no longer waits for an answer here.`];
    if (withdrawn.aborted) return screen.print(decidedElsewhere);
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
