import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, join } from 'node:path';

export const START_LIMIT_MS = 60_000;
const KEPT_ERROR_LENGTH = 2000;

const PACKAGES = { pasta: 'passt', ip: 'iproute2', unshare: 'util-linux', nsenter: 'util-linux' };

/** Its message is the reason. */
export class NetworkUnavailable extends Error {}

export function pathOf(program: keyof typeof PACKAGES): string {
  // An ordinary user's PATH may lack the folder of `ip`.
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  const candidates = folders.filter((folder) => folder.startsWith('/')).map((folder) => join(folder, program));
  const found = candidates.find(existsSync);
  if (!found) throw new NetworkUnavailable(`${PACKAGES[program]} (${program}) is not on PATH`);
  return found;
}

export function start([program = '', ...args]: readonly string[], stdio: StdioOptions = 'pipe'): ChildProcess {
  // Out of the terminal's process group: Ctrl-C must leave running jobs their network.
  const child = spawn(program, args, { cwd: '/', env: {}, stdio, detached: true });
  child.stdin?.on('error', () => {});
  return child;
}

/** Starts a program that prints a line when it is ready, and ends with its input, and so with the worker. */
export async function startService(name: string, command: readonly string[]): Promise<ChildProcess> {
  const child = start(command);
  await settle(name, child, (resolve) => child.stdout?.once('data', resolve));
  child.unref();
  for (const stream of child.stdio) (stream as Socket | null)?.unref();
  return child;
}

export function successOf(name: string, child: ChildProcess): Promise<void> {
  return settle(name, child, (resolve) => child.once('close', (status) => status === 0 && resolve()));
}

/** Rejects with the program's last error output if it ends before `watch` resolves. */
async function settle(name: string, child: ChildProcess, watch: (resolve: () => void) => void): Promise<void> {
  let errors = '';
  child.stderr?.on('data', (chunk: Buffer) => (errors = (errors + chunk.toString()).slice(-KEPT_ERROR_LENGTH)));
  let limit: NodeJS.Timeout | undefined;
  await new Promise<void>((resolve, reject) => {
    const fail = (reason: string): void => {
      child.stdin?.destroy();
      child.kill();
      reject(new NetworkUnavailable(`${name} failed: ${reason}`));
    };
    watch(resolve);
    child.on('error', ({ message }) => fail(message));
    child.once('close', () => fail(errors.trim().split('\n').slice(-2).join('. ') || 'it gave no message'));
    limit = setTimeout(() => fail('it did not answer'), START_LIMIT_MS);
  }).finally(() => clearTimeout(limit));
}
