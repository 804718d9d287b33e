import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';

export interface StopSignals {
  /** Sends one SIGINT. A second would make the engine quit without saving its state. */
  interrupt: AbortSignal;
  /** Kills the engine and all that it started. */
  kill: AbortSignal;
}

export interface Command {
  path: string;
  args: string[];
  directory: string;
  environment: Record<string, string>;
  stop: StopSignals;
  onStdout: (chunk: Buffer) => void;
  onStderr: (chunk: Buffer) => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

// The shell becomes the engine, and leaves a watchdog in its process group. Descriptor 3 ends when this process
// does, however it dies, and the watchdog then kills the group.
const WITH_WATCHDOG = '(read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** A process that left the group can hold the output open for ever. */
const OUTPUT_WAIT_MS = 2000;

/** The one place where engines are started. Nothing in the engine's process group survives the call. */
export async function runProcess(command: Command): Promise<Exit> {
  const { interrupt, kill } = command.stop;
  interrupt.throwIfAborted();
  kill.throwIfAborted();

  const child = spawn('/bin/sh', ['-c', WITH_WATCHDOG, 'engine', command.path, ...command.args], {
    cwd: command.directory,
    env: command.environment,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const outputs = Promise.all([relay(child.stdout, command.onStdout), relay(child.stderr, command.onStderr)]);
  const sendInterrupt = (): boolean => child.kill('SIGINT');
  const sendKill = (): void => killGroup(child.pid);
  interrupt.addEventListener('abort', sendInterrupt);
  kill.addEventListener('abort', sendKill);
  try {
    await once(child, 'exit');
    sendKill();
    await Promise.race([outputs, setTimeout(OUTPUT_WAIT_MS, undefined, { ref: false })]);
    return { code: child.exitCode, signal: child.signalCode };
  } finally {
    interrupt.removeEventListener('abort', sendInterrupt);
    kill.removeEventListener('abort', sendKill);
    for (const stream of child.stdio) stream?.destroy();
  }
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
