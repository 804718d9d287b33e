import type { ChildProcess } from 'node:child_process';
import pTimeout from 'p-timeout';
import { NetworkUnavailable, pathOf, START_LIMIT_MS, startService } from './programs.js';
import type { Family } from './routing.js';

const SYSCTLS = {
  // The reverse lookup knows no ports, so it would drop the replies from an address that is open at one port.
  'ipv4/conf/all/rp_filter': '0',
  'ipv4/conf/default/rp_filter': '0',
  'ipv4/ip_unprivileged_port_start': '0',
  'ipv4/ping_group_range': '0 0',
  // An address is otherwise unusable for its first second.
  'ipv6/conf/default/accept_dad': '0',
};

const HOLD = [
  ...Object.entries(SYSCTLS).map(([name, value]) => `echo ${value} > /proc/sys/net/${name}`),
  'echo',
  'exec /bin/sh -s "$1"',
].join('\n');

const DONE = 'all-done';

/** Starts the shell that keeps a new namespace alive. It is root there, and runs what it is sent. */
export function startHolder(): Promise<ChildProcess> {
  const unshare = [pathOf('unshare'), '--map-root-user', '--net'];
  return startService('unshare', [...unshare, '/bin/sh', '-c', HOLD, 'holder', pathOf('ip')]);
}

/** Has the holder run `ip -batch`, which costs far less than the worker's starting it. One call at a time. */
export async function addRouting(holder: ChildProcess, routing: ReadonlyMap<Family, string[]>): Promise<void> {
  const commands = [...routing].map(([family, lines]) =>
    [
      `e=$("$1" ${family === 'ipv4' ? '-4' : '-6'} -batch - 2>&1 <<'END'`,
      ...lines,
      'END',
      ') || echo "${e:-it gave no message}"',
    ].join('\n'),
  );
  const message = new NetworkUnavailable('ip failed: it did not answer');
  const errors = await pTimeout(outputOf(holder, commands), { milliseconds: START_LIMIT_MS, message });
  if (errors) throw new NetworkUnavailable(`ip failed: ${errors.split('\n').slice(-2).join('. ')}`);
}

function outputOf({ stdin, stdout }: ChildProcess, commands: readonly string[]): Promise<string> {
  return new Promise((resolve) => {
    let output = '';
    const onEnd = (): void => resolve('its shell has ended');
    const onData = (chunk: Buffer): void => {
      if (!(output += chunk.toString()).endsWith(`${DONE}\n`)) return;
      stdout?.off('data', onData).off('close', onEnd);
      resolve(output.slice(0, output.lastIndexOf(DONE)).trim());
    };
    if (!stdout?.readable) return onEnd();
    stdout.on('data', onData).once('close', onEnd);
    stdin?.write([...commands, `echo ${DONE}\n`].join('\n'));
  });
}
