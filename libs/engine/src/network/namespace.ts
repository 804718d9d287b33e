import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { readIfPresent } from '#network';
import { type Forward, keyOf } from './forwards.js';
import { addRouting, startHolder } from './holder.js';
import type { HostNetwork } from './host.js';
import { forwardedByPasta, startPasta, tapOf } from './pasta.js';
import type { Rule } from './policy.js';
import { pathOf } from './programs.js';
import { Relay } from './relay.js';
import { type Family, routingOf } from './routing.js';

/** What a namespace is to open and close, from one snapshot of the worker's network. */
export interface NetworkConfig {
  host: HostNetwork;
  policy: Rule[];
  forwards: Forward[];
}

/** One network namespace, for one job at a time. A job runs in a nested user namespace, and so cannot change it. */
export class Namespace {
  /** The words to put before a command, so that it runs here as root. */
  readonly enter: readonly string[];
  readonly #descriptors: number[];
  readonly #relay: Relay;
  readonly #routing = new Set<string>();
  readonly #forwards = new Set<string>();
  #pasta: ChildProcess | undefined;
  #extending: Promise<void> = Promise.resolve();
  #unusedTraces = '';
  /** The last config that it was found to fit. */
  #fitted: NetworkConfig | undefined;
  #isClosed = false;

  private constructor(
    private readonly holder: ChildProcess,
    private readonly host: HostNetwork,
    nsenter: string,
  ) {
    // By descriptor, because the id of a holder that died could come to name a process outside.
    this.#descriptors = ['user', 'net'].map((kind) => openSync(`/proc/${holder.pid}/ns/${kind}`, 'r'));
    const [user, net] = this.#descriptors.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
    this.enter = [nsenter, `--user=${user}`, `--net=${net}`, '--preserve-credentials', '--'];
    this.#relay = new Relay(this.enter);
  }

  static async create(config: NetworkConfig): Promise<Namespace> {
    const nsenter = pathOf('nsenter');
    const holder = await startHolder();
    const namespace = new Namespace(holder, config.host, nsenter);
    try {
      const forwarded = forwardedByPasta(config.forwards);
      namespace.#pasta = await startPasta(Number(holder.pid), config.host, forwarded);
      for (const forward of forwarded) namespace.#forwards.add(keyOf(forward));
      await namespace.extend(config);
      namespace.#unusedTraces = namespace.#traces();
      return namespace;
    } catch (error) {
      namespace.close();
      throw error;
    }
  }

  get isAlive(): boolean {
    const processes = [this.holder, this.#pasta];
    return !this.#isClosed && processes.every((child) => child?.exitCode === null && child.signalCode === null);
  }

  /** False once a job has sent a packet: its connections linger in the kernel and in pasta after its processes end. */
  get isUnused(): boolean {
    return this.isAlive && this.#traces() === this.#unusedTraces;
  }

  /** Whether it is as it would be made now. A forward whose listener has gone does no harm. */
  fits(config: NetworkConfig): boolean {
    if (config === this.#fitted) return true;
    const routing = this.#families.flatMap((family) => routingOf(config.policy, family, tapOf(config.host)));
    const fits =
      config.host.hasIpv6 === this.host.hasIpv6 &&
      routing.length === this.#routing.size &&
      routing.every((line) => this.#routing.has(line)) &&
      config.forwards.every((forward) => this.#forwards.has(keyOf(forward)));
    if (fits) this.#fitted = config;
    return fits;
  }

  /** Adds the rules and forwards that it lacks. After a failure it must not be reused. */
  extend(config: NetworkConfig): Promise<void> {
    this.#extending = this.#extending.then(async () => {
      if (this.#isClosed) return;
      const forwards = config.forwards.filter((forward) => !this.#forwards.has(keyOf(forward)));
      const steps = [this.#route(config.policy), this.#relay.add(forwards)];
      await Promise.allSettled(steps);
      await Promise.all(steps);
      for (const forward of forwards) this.#forwards.add(keyOf(forward));
    });
    return this.#extending;
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#relay.close();
    for (const child of [this.holder, this.#pasta]) child?.stdin?.destroy();
    // A program that is still entering it must not find another namespace under the same numbers.
    const release = (): void => this.#descriptors.forEach((descriptor) => closeSync(descriptor));
    void this.#extending.then(release, release);
  }

  get #families(): Family[] {
    return this.host.hasIpv6 ? ['ipv4', 'ipv6'] : ['ipv4'];
  }

  async #route(policy: readonly Rule[]): Promise<void> {
    const missing = new Map<Family, string[]>();
    for (const family of this.#families) {
      const lines = routingOf(policy, family, tapOf(this.host)).filter((line) => !this.#routing.has(line));
      if (lines.length > 0) missing.set(family, lines);
    }
    if (missing.size > 0) await addRouting(this.holder, missing);
    for (const line of [...missing.values()].flat()) this.#routing.add(line);
  }

  /** The packet counters, less those of the kernel's own IPv6 announcements, and the abstract Unix sockets. */
  #traces(): string {
    const read = (name: string): string => readIfPresent(`/proc/${this.holder.pid}/net/${name}`);
    return [read('snmp'), read('snmp6').match(/^(Udp|Icmp6OutEchos).*/gm), read('unix').match(/ @.*/g)].join('\n');
  }
}
