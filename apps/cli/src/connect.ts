import { setFlagsFromString } from 'node:v8';
import { StackdClient } from '#contracts';
import { CommandError } from './failure.js';
import type { Terminal } from './terminal/terminal.js';

/** A stored login never chooses the server, or a command meant for a stopped `stackd dev` would reach production. */
export async function connect({ host: { env } }: Terminal, signal?: AbortSignal): Promise<StackdClient> {
  // Node 20 would spend longer optimising the HTTP parser of `fetch` than a command spends using it.
  setFlagsFromString('--liftoff-only');
  const token = env['STACKD_TOKEN']?.trim();
  if (!env['STACKD_URL']?.trim() && !token) return new StackdClient({ ...(await localDaemon()), signal });
  const url = serverUrl(env);
  if (token) return new StackdClient({ url, token: checkedToken(token, 'STACKD_TOKEN'), signal });
  const { tokenSource } = await import('./sign-in/token-source.js');
  return new StackdClient({ url, token: await tokenSource(env, url), signal });
}

export function serverUrl(env: NodeJS.ProcessEnv, given?: string): string {
  const url = given ?? env['STACKD_URL']?.trim();
  if (!url) {
    throw new CommandError(
      'STACKD_URL is not set',
      'Set it to the server\'s URL. For a local "stackd dev", set neither it nor STACKD_TOKEN.',
    );
  }
  // fetch would refuse a user name too, but would quote the secret in its error.
  if (/^https?:\/\/[^@]+$/i.test(url) && URL.canParse(url)) return url;
  throw new CommandError(
    `Invalid ${given ? 'URL' : 'STACKD_URL'}`,
    'It must start with http:// or https://, and hold no user name.',
  );
}

export function checkedToken(token: string, label: string): string {
  if (/^[ -~]+$/.test(token)) return token;
  throw new CommandError(`Invalid ${label}`, 'A token is one line of printable ASCII. Copy it again.');
}

async function localDaemon(): Promise<{ url: string; token: string }> {
  const { findLocalDaemon } = await import('./daemon/discovery.js');
  const daemon = await findLocalDaemon();
  if (daemon) return daemon;
  const advice = 'Start one with "stackd dev", or set STACKD_URL to use a server.';
  throw new CommandError('No stackd daemon is running here', advice);
}
