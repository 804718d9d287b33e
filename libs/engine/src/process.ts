import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { Ephemeral } from '#contracts';
import { singleQuoted } from '#printable';
import { offerThroughPipe } from './named-pipe.js';
import type { ProcessContext } from './process-context.js';

export interface StopSignals {
  /** Sends one SIGINT. A second would make the engine quit without saving its state. */
  interrupt: AbortSignal;
  /** Kills the engine and all that it started. */
  kill: AbortSignal;
}

export const OWN_PID = '<own pid>';

export interface Command {
  path: string;
  args: string[];
  context: ProcessContext;
  /** Further variables, which hold no secret. `OWN_PID` in a value becomes the program's process id. */
  variables?: Record<string, string>;
  /** The program can read this once, from the layout's named pipe. */
  piped?: Ephemeral<string>;
  stop: StopSignals;
  onStdout: (chunk: Buffer) => void;
  onStderr: (chunk: Buffer) => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

// The shell becomes the program, and leaves a watchdog in its process group. A line on descriptor 3 makes it interrupt
// the program, whose id in a sandbox the worker does not know. The descriptor ends when the worker does, however it
// dies, and the watchdog then kills the group.
const WITH_WATCHDOG = '(read _ && { kill -s INT $$; read _; }; kill -s KILL 0) <&3 >/dev/null 2>&1 & exec "$@" 3<&-';

/** A shell reports a fatal signal as this plus its number. */
const SIGNALLED = 128;

/** Without a sandbox, a process that left the group can hold the output open for ever. */
const OUTPUT_WAIT_MS = 2000;

/** The one place where a job's programs are started. Nothing in the sandbox or the process group survives the call. */
export async function runProcess(command: Command): Promise<Exit> {
  const { interrupt, kill } = command.stop;
  interrupt.throwIfAborted();
  kill.throwIfAborted();

  const { sandbox, layout, inside, environment, maxFileBytes, running, oomScore } = command.context;
  const limits = `${fileLimitOf(maxFileBytes)}${oomScoreOf(oomScore)}`;
  // The program's shell makes the pipe, since starting a process costs the worker several times as much.
  const makePipe = command.piped ? `command -p mkfifo -m 600 ${singleQuoted(inside.pipe)} || exit; ` : '';
  using _offer = command.piped && offerThroughPipe(layout.pipe, command.piped);
  const script = `${limits}${makePipe}${exportsOf(command.variables)}${WITH_WATCHDOG}`;
  const [program, ...args] = [...(sandbox ?? []), '/bin/sh', '-c', script, 'job', command.path];
  const child = spawn(program, [...args, ...command.args], {
    // A relative entry of PATH must not find bubblewrap among the job's files.
    cwd: sandbox ? '/' : layout.root,
    env: environment,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const outputs = Promise.all([relay(child.stdout, command.onStdout), relay(child.stderr, command.onStderr)]);
  const watchdog = (child.stdio[3] as Writable).on('error', () => {});
  const sendInterrupt = (): boolean => watchdog.write('\n');
  const sendKill = (): void => killGroup(child.pid);
  interrupt.addEventListener('abort', sendInterrupt);
  kill.addEventListener('abort', sendKill);
  if (child.pid) running?.add(child.pid);
  try {
    await once(child, 'exit');
    sendKill();
    await Promise.race([outputs, setTimeout(OUTPUT_WAIT_MS, undefined, { ref: false })]);
    const signal = child.signalCode ?? (sandbox ? signalIn(child.exitCode) : null);
    return { code: signal ? null : child.exitCode, signal };
  } finally {
    if (child.pid) running?.delete(child.pid);
    interrupt.removeEventListener('abort', sendInterrupt);
    kill.removeEventListener('abort', sendKill);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/** In the shell's blocks of 512 bytes. It fails only if the worker itself has a lower limit, which then holds. */
function fileLimitOf(bytes: number | undefined): string {
  return bytes === undefined ? '' : `ulimit -f ${Math.ceil(bytes / 512)} 2>/dev/null; `;
}

/** Only Linux has this file. */
function oomScoreOf(score: number | undefined): string {
  return score === undefined ? '' : `{ echo ${score} >/proc/self/oom_score_adj; } 2>/dev/null; `;
}

function exportsOf(variables: Record<string, string> = {}): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}=${value.split(OWN_PID).map(singleQuoted).join('$$')}; `)
    .join('');
}

function signalIn(status: number | null): NodeJS.Signals | null {
  const found = Object.entries(constants.signals).find(([, number]) => SIGNALLED + number === status);
  return found ? (found[0] as NodeJS.Signals) : null;
}

function relay(stream: Readable | null, onChunk: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve) => stream?.on('data', onChunk).on('close', resolve).on('error', resolve));
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, 'SIGKILL');
  } catch {
    // The group is gone already.
  }
}
