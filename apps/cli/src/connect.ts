import { StackdClient } from '#contracts';
import { CommandError } from './failure.js';
import type { Terminal } from './terminal/terminal.js';

export async function connect({ host: { env } }: Terminal, signal?: AbortSignal): Promise<StackdClient> {
  const url = env['STACKD_URL']?.trim();
  const token = env['STACKD_TOKEN']?.trim();
  if (!url && !token) return new StackdClient({ ...(await localDaemon()), signal });
  if (!url || !token) {
    const wayOut = 'Set both STACKD_URL and STACKD_TOKEN, or neither to use a local "stackd dev".';
    throw new CommandError(`${url ? 'STACKD_TOKEN' : 'STACKD_URL'} is not set`, wayOut);
  }
  // fetch would refuse these too, but would quote the secret in its error.
  if (!/^https?:\/\/[^@]+$/i.test(url) || !URL.canParse(url)) {
    throw new CommandError('Invalid STACKD_URL', 'It must start with http:// or https://, and hold no user name.');
  }
  if (!/^[ -~]+$/.test(token)) {
    throw new CommandError('Invalid STACKD_TOKEN', 'A token is one line of printable ASCII. Copy it again.');
  }
  return new StackdClient({ url, token, signal });
}

async function localDaemon(): Promise<{ url: string; token: string }> {
  const { findLocalDaemon } = await import('./daemon/discovery.js');
  const daemon = await findLocalDaemon();
  if (daemon) return daemon;
  const wayOut = 'Start one with "stackd dev", or set STACKD_URL and STACKD_TOKEN to use a server.';
  throw new CommandError('No stackd daemon is running here', wayOut);
}
