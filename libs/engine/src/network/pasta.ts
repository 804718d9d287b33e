import type { ChildProcess } from 'node:child_process';
import { type Forward, keyOf, LOCALHOST } from './forwards.js';
import type { HostNetwork } from './host.js';
import type { Protocol } from './policy.js';
import { pathOf, startService } from './programs.js';
import { JOB_ADDRESSES } from './routing.js';

// Pasta writes its process id once it is ready, which needs a real pipe. Older versions outlive their namespace, so a
// watchdog ends it when the input does. The shell stays to reap both.
const WITH_WATCHDOG = `
  exec 3<&0
  trap : TERM
  (read -r _ <&3; kill -s TERM 0) >/dev/null 2>&1 &
  "$@" 3<&- </dev/null | { read -r _ && echo; }
  kill $! 2>/dev/null
  wait`;

/** Named as on the host, since resolv.conf may name it after a link-local address. */
export function tapOf({ link }: HostNetwork): string {
  return link ?? 'eth0';
}

/** Pasta forwards only 127.0.0.1 and ::1, and only both at once. */
export function forwardedByPasta(forwards: readonly Forward[]): Forward[] {
  const keys = new Set(forwards.map(keyOf));
  return forwards.filter(
    (forward) =>
      LOCALHOST.includes(forward.address) && LOCALHOST.every((address) => keys.has(keyOf({ ...forward, address }))),
  );
}

/** Connects the namespace of a process to the worker's network. Uses only flags that Debian 12's pasta has. */
export function startPasta(pid: number, host: HostNetwork, forwards: readonly Forward[]): Promise<ChildProcess> {
  const { ipv4, ipv6 } = JOB_ADDRESSES;
  const portsOf = (wanted: Protocol): string =>
    [...new Set(forwards.filter(({ protocol }) => protocol === wanted).map(({ port }) => port))].join() || 'none';
  const flags = [
    ['--foreground', '--quiet', '--pid', '/dev/stdout'],
    // Root would become nobody, who may not enter the namespace.
    process.geteuid?.() === 0 ? ['--runas', '0'] : [],
    // With all of these given it needs no default route, so it also starts on a machine that is offline.
    ['--config-net', '--interface', host.link ?? 'lo', '--ns-ifname', tapOf(host), '--mac-addr', '9a:55:9a:55:9a:55'],
    ['--address', ipv4.address, '--netmask', '29', '--gateway', ipv4.gateway],
    host.hasIpv6 ? ['--address', ipv6.address, '--gateway', ipv6.gateway] : ['--ipv4-only'],
    ['--mtu', '65520', '--no-map-gw', '--no-dhcp', '--no-dhcpv6', '--no-ra'],
    ['--tcp-ports', 'none', '--udp-ports', 'none', '--tcp-ns', portsOf('tcp'), '--udp-ns', portsOf('udp')],
  ].flat();
  return startService('pasta', ['/bin/sh', '-c', WITH_WATCHDOG, 'network', pathOf('pasta'), ...flags, String(pid)]);
}
