import { setMaxListeners } from 'node:events';
import { isFinal, type RunSummary, type StackdClient, isProblem } from '#contracts';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { renderLive } from './live-view.js';
import { Screen } from '../terminal/screen.js';
import type { Terminal } from '../terminal/terminal.js';
import { Follower } from './follower.js';

const STANDSTILL_MS = 3000;
/** npm and other launchers pass on a Ctrl-C that the terminal has already delivered. */
const ECHOED_SIGNAL_MS = 300;

/** Follows a set of runs side by side, and answers Ctrl-C for all of them. */
export class Session {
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

  static async open(terminal: Terminal): Promise<Session> {
    const exit = new AbortController();
    setMaxListeners(0, exit.signal);
    return new Session(await connect(terminal, exit.signal), terminal, exit);
  }

  /** Ctrl-C cancels these runs, even if it comes while they are being started. */
  async own(start: () => Promise<RunSummary[]>): Promise<Follower[]> {
    const starting = start();
    let interruptedAt: number | undefined;
    return this.#follow(starting, (screen) => {
      if (interruptedAt !== undefined) {
        if (Date.now() - interruptedAt > ECHOED_SIGNAL_MS) this.#leave(leftEarly(this.#unfinished()));
        return;
      }
      interruptedAt = Date.now();
      this.#interrupt.abort();
      screen.print(['', 'Cancelling, and waiting for state to be stored. Press Ctrl-C again to leave.']);
      starting.then((runs) => this.#cancel(runs)).catch((error: unknown) => this.#leave(error));
    });
  }

  /** Ctrl-C only stops watching: the run may be someone else's. */
  watch(run: RunSummary): Promise<Follower[]> {
    return this.#follow(Promise.resolve([run]), () => {
      this.#leave(
        new CommandError('Stopped following', `The run goes on. Cancel it with "stackd run cancel ${run.id}".`),
      );
    });
  }

  async #follow(starting: Promise<RunSummary[]>, onInterrupt: (screen: Screen) => void): Promise<Follower[]> {
    const terminal = this.#terminal;
    const progress = (): Follower['progress'][] => this.#followers.map((follower) => follower.progress);
    const screen = new Screen(terminal, (size) => renderLive(progress(), size, Date.now()));
    const interrupt = (): void => onInterrupt(screen);
    const leave = (error: unknown): void => this.#leave(error);
    const around = { client: this.client, terminal, screen, interrupted: this.#interrupt.signal, leave };
    const watchdog = this.#leaveOnStandstill();
    terminal.host.on('SIGINT', interrupt);
    try {
      this.#followers = (await starting).map((run) => new Follower(run, around));
      await Promise.all(this.#followers.map((follower) => follower.follow()));
      return this.#followers;
    } finally {
      terminal.host.off('SIGINT', interrupt);
      clearInterval(watchdog);
      await screen.close();
    }
  }

  /** Runs that queue behind a plan which was left waiting would keep the command from ever ending. */
  #leaveOnStandstill(): NodeJS.Timeout {
    let wasStill = false;
    return setInterval(() => {
      const followed = this.#unfinished().filter(({ leftWaiting }) => !leftWaiting);
      const isStill =
        this.#followers.some(({ leftWaiting }) => leftWaiting) && followed.every(({ run }) => run.status === 'queued');
      if (isStill && wasStill) {
        this.#leave(new CommandError('Runs were left queued', 'Follow each with "stackd run follow ID".'));
      }
      wasStill = isStill;
    }, STANDSTILL_MS);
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

  #leave(reason: unknown): void {
    this.#interrupt.abort();
    this.#exit.abort(reason);
  }
}

function leftEarly(unfinished: readonly Follower[]): CommandError {
  const detail = [
    'They may still be going: see "stackd run list". Killing their engines may leave resources unrecorded.',
    ...unfinished.map(({ run }) => `To kill those of ${run.deployment}: stackd run cancel --force ${run.id}`),
  ];
  return new CommandError('Left before the runs ended', detail.join('\n'));
}
