import { spawn } from 'node:child_process';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tether } from '../../apps/cli/src/daemon/system/processes.js';
import { childrenOf } from '../../apps/cli/test/daemon/processes.js';

export { isAlive } from '../../apps/cli/test/daemon/processes.js';
export { freePort } from '../../apps/cli/src/daemon/system/ports.js';

export interface ProcessOptions {
  /** Added to `baseEnvironment`. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  /** Rewrites the command, for example to run it as another user. */
  through?: (program: string, args: string[]) => [string, string[]];
}

export type TestProcess = ReturnType<typeof startProcess>;

/** Leaves out whatever the developer's shell says about stackd, Terraform or a cloud. */
const baseEnvironment = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  TMPDIR: process.env.TMPDIR,
  CHECKPOINT_DISABLE: '1',
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** Starts a process that cannot outlive the test run. */
export function startProcess(program: string, args: string[], options: ProcessOptions = {}) {
  const { env, cwd, input, through = (...command) => command } = options;
  const child = spawn(...through(program, args), { env: { ...baseEnvironment, ...env }, cwd });
  tether(child, 'KILL');
  child.stdin.on('error', () => {}).end(input);
  const streams = { stdout: '', stderr: '' };
  let output = '';
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      streams[name] += text;
      output += text;
    });
  }
  const exited = new Promise<number | null>((resolve, reject) => child.once('exit', resolve).once('error', reject));
  const closed = new Promise((resolve) => child.once('close', resolve));
  const running = () => child.exitCode === null && child.signalCode === null;
  const end = (signal: NodeJS.Signals) => {
    child.kill(signal);
    child.kill('SIGCONT');
    return exited;
  };

  return {
    pid: child.pid!,
    /** The exit status, or null after a fatal signal. */
    exited,
    running,
    /** Both streams so far. */
    output: () => output,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    stop: () => end('SIGTERM'),
    kill: () => end('SIGKILL'),
    async result() {
      const status = await exited;
      await closed;
      return { status, ...streams };
    },
    /** Polls until `ready` gives something; fails with the output if the process ends or takes too long. */
    async until<Result>(ready: () => Result | Promise<Result>): Promise<NonNullable<Result>> {
      const deadline = Date.now() + 100_000;
      while (running() && Date.now() < deadline) {
        const result = await ready();
        if (result) return result;
        await sleep(25);
      }
      await end('SIGKILL');
      throw new Error(`${program} ${args.join(' ')} did not get ready:\n${output}`);
    },
  };
}

/** Their ids. With `program`, only of those that run a program of that name. */
export function descendantsOf(parent: number, program?: string): number[] {
  return childrenOf(parent).flatMap(({ pid, command }) => [
    ...(!program || path.basename(command.split('\0')[0]!) === program ? [pid] : []),
    ...descendantsOf(pid, program),
  ]);
}
