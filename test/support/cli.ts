import path from 'node:path';
import { inject } from 'vitest';
import { StackdClient } from '#contracts';
import { type ProcessOptions, startProcess } from './process.js';

export const repository = path.resolve(import.meta.dirname, '../..');

/** The built CLI: tests that use it need a build first. */
export const stackdProgram = path.join(repository, 'dist/apps/cli/src/main.js');

/** A test's daemon lives for seconds, too short to gain what V8's optimising compilers cost. */
const SHORT_LIVED = ['--liftoff-only', '--no-opt', '--min-semi-space-size=16'];

const DAEMONS = ['dev', 'server', 'worker', 'doctor'];

export interface CliOptions extends ProcessOptions {
  /** Another installation's main script. */
  program?: string;
  /** Of a daemon that will run hundreds of jobs. */
  isLongLived?: boolean;
}

export function startStackd(args: string[], { program, isLongLived, ...options }: CliOptions = {}) {
  const isDaemon = DAEMONS.includes(args[0] ?? '');
  program ??= isDaemon ? inject('bundledProgram') : stackdProgram;
  return startProcess(process.execPath, [...(isDaemon && !isLongLived ? SHORT_LIVED : []), program, ...args], options);
}

/** Runs a command to its end. `json` is set if it was given --json. */
export async function stackd(args: string[], options: CliOptions = {}) {
  const result = await startStackd(args, options).result();
  try {
    return { ...result, json: args.includes('--json') ? JSON.parse(result.stdout) : undefined };
  } catch {
    throw new Error(`stackd ${args.join(' ')} printed no JSON:\n${result.stdout}${result.stderr}`);
  }
}

/** The ways to talk to one server. */
export function accessTo(url: string, token: string, shared: CliOptions = {}) {
  const withServer = (options: CliOptions) => ({
    ...shared,
    ...options,
    env: { STACKD_URL: url, STACKD_TOKEN: token, ...options.env },
  });
  return {
    url,
    token,
    client: new StackdClient({ url, token }),
    cli: (args: string[], options: CliOptions = {}) => stackd(args, withServer(options)),
    /** As `cli`, but gives the process while it runs. */
    startCli: (args: string[], options: CliOptions = {}) => startStackd(args, withServer(options)),
  };
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
