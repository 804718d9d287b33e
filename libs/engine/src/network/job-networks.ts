import type { NetworkRules } from '#network';
import type { NetworkNamespace, Sandbox } from '../sandbox/sandbox.js';
import { forwardsOf } from './forwards.js';
import { readHostNetwork } from './host.js';
import { Namespace, type NetworkConfig } from './namespace.js';
import { policyOf } from './policy.js';
import { NetworkUnavailable } from './programs.js';
import { endpointsOf, proxyUrls } from './services.js';

export interface NetworkOptions {
  rules: NetworkRules;
  /** Opens the worker's loopback, but for what the rules close. */
  allowLoopback?: boolean;
  /** Called if a running job's network could not be updated after the worker's changed. */
  onError?(error: unknown): void;
}

/** A namespace, leased to one job until it is disposed. */
export type JobNetwork = NetworkNamespace & Disposable;

/** How long the jobs of one run share a snapshot of the worker's network, which takes milliseconds to read. */
const CONFIG_TTL_MS = 400;
const UPDATE_MS = 500;
const IDLE_MS = 60_000;

/** Gives each job a network namespace. Making one costs as much as a small job, so unused ones are reused. */
export class JobNetworks implements Disposable {
  readonly #idle = new Map<Promise<Namespace | undefined>, NodeJS.Timeout>();
  #last: { config: Promise<NetworkConfig>; runId: string | undefined; at: number } | undefined;
  #isClosed = false;

  private constructor(private readonly options: NetworkOptions) {}

  /** Throws NetworkUnavailable unless the sandbox runs in such a namespace. */
  static async open(sandbox: Sandbox, options: NetworkOptions): Promise<JobNetworks> {
    const networks = new JobNetworks(options);
    using network = await networks.lease();
    await sandbox.attempt(['/bin/sh', '-c', ':'], network).catch((error: Error) => {
      networks[Symbol.dispose]();
      throw new NetworkUnavailable(error.message);
    });
    return networks;
  }

  async lease(runId?: string): Promise<JobNetwork> {
    const config = await this.#config(runId);
    const namespace = (await this.#takeIdle(config)) ?? (await Namespace.create(config));
    let isReusable = true;
    // The worker may gain an address, or something may start to listen, while the job runs.
    const updates = setInterval(() => {
      this.#config(this.#last?.runId)
        .then((now) => namespace.extend(now))
        .catch((error: unknown) => {
          isReusable = false;
          clearInterval(updates);
          this.options.onError?.(error);
        });
    }, UPDATE_MS).unref();
    return {
      enter: namespace.enter,
      [Symbol.dispose]: () => {
        clearInterval(updates);
        if (isReusable && !this.#isClosed && namespace.isUnused) return this.#keep(Promise.resolve(namespace));
        namespace.close();
        // If this fails, the next job tries again and reports why.
        if (!this.#isClosed) this.#keep(Namespace.create(config).catch(() => undefined));
      },
    };
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
    for (const spare of this.#idle.keys()) this.#discard(spare);
  }

  #config(runId: string | undefined): Promise<NetworkConfig> {
    const at = performance.now();
    if (!this.#last || this.#last.runId !== runId || at - this.#last.at > CONFIG_TTL_MS) {
      this.#last = { config: readConfig(this.options), runId, at };
    }
    return this.#last.config;
  }

  async #takeIdle(config: NetworkConfig): Promise<Namespace | undefined> {
    for (const [spare, expiry] of this.#idle) {
      this.#idle.delete(spare);
      clearTimeout(expiry);
      const namespace = await spare;
      if (namespace?.isAlive && namespace.fits(config)) return namespace;
      namespace?.close();
    }
    return undefined;
  }

  #keep(spare: Promise<Namespace | undefined>): void {
    this.#idle.set(spare, setTimeout(() => this.#discard(spare), IDLE_MS).unref());
  }

  #discard(spare: Promise<Namespace | undefined>): void {
    clearTimeout(this.#idle.get(spare));
    this.#idle.delete(spare);
    void spare.then((namespace) => namespace?.close());
  }
}

async function readConfig({ rules, allowLoopback = false }: NetworkOptions): Promise<NetworkConfig> {
  const proxies = await endpointsOf(proxyUrls());
  const host = readHostNetwork();
  const policy = policyOf({ rules, allowLoopback, host, proxies });
  return { host, policy, forwards: forwardsOf(policy) };
}
