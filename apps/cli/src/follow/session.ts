import { setMaxListeners } from 'node:events';
import { isFinal, type RunSummary, type StackdClient, isProblem } from '#contracts';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { Screen } from '../terminal/screen.js';
import type { Terminal } from '../terminal/terminal.js';
import { Follower } from './follower.js';
import { renderLive } from './live-view.js';

const STALL_CHECK_MS = 3000;
/** npm and other launchers pass on a Ctrl-C that the terminal has already delivered. */
const DUPLICATE_SIGNAL_MS = 300;

/** Follows a set of runs side by side, and handles Ctrl-C for all of them. */
export class FollowSession {
  readonly #interrupt = new AbortController();
  readonly #exit: AbortController;
  readonly #terminal: Terminal;
  #followers: Follower[] = [];

  private constructor(
    readonly client: StackdClient,
    terminal: Terminal,
    exit: AbortController,
  ) {
    this.#terminal = terminal;
    this.#exit = exit;
  }

  static async open(terminal: Terminal): Promise<FollowSession> {
    const exit = new AbortController();
    setMaxListeners(0, exit.signal);
    return new FollowSession(await connect(terminal, exit.signal), terminal, exit);
  }

  /** Starts runs and follows them. Ctrl-C cancels them, even if it comes while they are being started. */
  async start(startRuns: () => Promise<RunSummary[]>): Promise<Follower[]> {
    const starting = startRuns();
    let interruptedAt: number | undefined;
    return this.#follow(starting, (screen) => {
      if (interruptedAt !== undefined) {
        if (Date.now() - interruptedAt > DUPLICATE_SIGNAL_MS) this.#stop(stoppedEarlyError(this.#unfinished()));
        return;
      }
      interruptedAt = Date.now();
      this.#interrupt.abort();
      screen.print(['', 'Cancelling, and waiting for state to be stored. Press Ctrl-C again to leave.']);
      starting.then((runs) => this.#cancel(runs)).catch((error: unknown) => this.#stop(error));
    });
  }

  /** Ctrl-C only stops watching: the run may be someone else's. */
  watch(run: RunSummary): Promise<Follower[]> {
    return this.#follow(Promise.resolve([run]), () => {
      this.#stop(
        new CommandError('Stopped following', `The run goes on. Cancel it with "stackd run cancel ${run.id}".`),
      );
    });
  }

  async #follow(starting: Promise<RunSummary[]>, onInterrupt: (screen: Screen) => void): Promise<Follower[]> {
    const terminal = this.#terminal;
    const progress = (): Follower['progress'][] => this.#followers.map((follower) => follower.progress);
    const screen = new Screen(terminal, (size) => renderLive(progress(), size, Date.now()));
    const interrupt = (): void => onInterrupt(screen);
    const stop = (error: unknown): void => this.#stop(error);
    const context = { client: this.client, terminal, screen, interrupted: this.#interrupt.signal, stop };
    const watchdog = this.#stopIfStalled();
    terminal.host.on('SIGINT', interrupt);
    try {
      this.#followers = (await starting).map((run) => new Follower(run, context));
      await Promise.all(this.#followers.map((follower) => follower.follow()));
      return this.#followers;
    } finally {
      terminal.host.off('SIGINT', interrupt);
      clearInterval(watchdog);
      await screen.close();
    }
  }

  /** Runs that wait behind a plan which was left waiting would keep the command from ever ending. */
  #stopIfStalled(): NodeJS.Timeout {
    let wasStalled = false;
    return setInterval(() => {
      const followed = this.#unfinished().filter(({ leftWaiting }) => !leftWaiting);
      const isStalled =
        this.#followers.some(({ leftWaiting }) => leftWaiting) &&
        followed.every(({ run }) => ['queued', 'approved'].includes(run.status));
      if (isStalled && wasStalled) {
        this.#stop(new CommandError('Runs were left queued', 'Follow each with "stackd run follow ID".'));
      }
      wasStalled = isStalled;
    }, STALL_CHECK_MS);
  }

  async #cancel(runs: readonly RunSummary[]): Promise<void> {
    const cancelling = runs.map(({ id }) =>
      this.client.cancel(id, {}).catch((error: unknown) => {
        if (!isProblem(error, 'run_finished')) throw error;
      }),
    );
    await Promise.all(cancelling);
  }

  #unfinished(): Follower[] {
    return this.#followers.filter(({ run }) => !isFinal(run.status));
  }

  #stop(reason: unknown): void {
    this.#interrupt.abort();
    this.#exit.abort(reason);
  }
}

function stoppedEarlyError(unfinished: readonly Follower[]): CommandError {
  const detail = [
    'They may still be going: see "stackd run list". Killing their engines may leave resources unrecorded.',
    ...unfinished.map(({ run }) => `To kill those of ${run.deployment}: stackd run cancel --force ${run.id}`),
  ];
  return new CommandError('Left before the runs ended', detail.join('\n'));
}
