import { type ChildProcess, fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkerSettings } from '#worker';
import { messageWithCauses } from '../../message-with-causes.js';
import { SetupError } from '../setup-error.js';
import { waitForExit, withoutOwnSettings } from '../system/processes.js';

const RESTART_DELAY_MS = 1000;

/** Sent over IPC, which unlike a command line or an environment cannot be read from the process table. */
export interface WorkerStartRequest {
  settings: WorkerSettings;
  environment: NodeJS.ProcessEnv;
}

export type WorkerStartResult = { ready: true } | { failure: string };

interface Child {
  process: ChildProcess;
  ready: Promise<void>;
  ended: Promise<void>;
}

/** Keeps one worker running in a process of its own, away from the server's keys. */
export class WorkerSupervisor {
  #child: Child;
  #stopping = false;

  constructor(
    private readonly settings: WorkerSettings,
    private readonly say: (message: string) => void,
  ) {
    this.#child = forkWorker(settings);
  }

  /** A worker that cannot start the first time is an error, and is not tried again. */
  async started(): Promise<void> {
    await this.#child.ready;
    void this.#restartWhenEnded();
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    this.#child.process.kill('SIGTERM');
    await this.#child.ended;
  }

  async #restartWhenEnded(): Promise<void> {
    for (;;) {
      await this.#child.ended;
      if (this.#stopping) return;
      const { signalCode, exitCode } = this.#child.process;
      this.say(`The worker ended (${signalCode ?? `status ${exitCode}`}). Starting another.`);
      await sleep(RESTART_DELAY_MS);
      if (this.#stopping) return;
      this.#child = forkWorker(this.settings);
      await this.#child.ready.catch((error: unknown) => this.say(messageWithCauses(error)));
    }
  }
}

function forkWorker(settings: WorkerSettings): Child {
  const child = fork(new URL('worker-child.js', import.meta.url), {
    // Out of the terminal's process group: Ctrl-C must drain the worker, not interrupt its engines.
    detached: true,
    // Node reads these at its start, before the first message arrives.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('NODE_'))),
    execArgv: [],
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = waitForExit(child);
  const ready = new Promise<void>((resolve, reject) => {
    const fail = (reason: string): void => reject(new SetupError(`The worker did not start: ${reason}`));
    child.on('message', (report: WorkerStartResult) => ('ready' in report ? resolve() : fail(report.failure)));
    child.once('close', () => fail('its process ended.'));
  });
  child.send({ settings, environment: withoutOwnSettings(process.env) } satisfies WorkerStartRequest);
  return { process: child, ready, ended };
}
