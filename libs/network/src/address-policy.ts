import { ADDRCONFIG, type LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6, type LookupFunction } from 'node:net';
import { Agent, buildConnector, fetch } from 'undici';
import { LINK_LOCAL_RANGES, METADATA_RANGES, ownRanges } from './closed-ranges.js';
import { type NetworkRule, type NetworkRules, parseRule } from './rule.js';

export type Fetch = (url: string | URL, init: RequestInit) => Promise<Response>;

/** Its message names the address and the way to open it, and nothing else of the request. */
export class ClosedAddressError extends Error {}

/** Which addresses this process may connect to when a user supplies the address. */
export class AddressPolicy {
  /** The narrowest first. Of two that are as narrow, the one that allows. */
  readonly #rules: (NetworkRule & { allows: boolean })[];
  readonly #agent = new Agent({ connect: (options, callback) => this.#connect(options, callback) });

  constructor({ allow, deny }: NetworkRules) {
    this.#rules = [
      ...allow.flatMap(parseRule).map((rule) => ({ ...rule, allows: true })),
      ...deny.flatMap(parseRule).map((rule) => ({ ...rule, allows: false })),
    ].toSorted((a, b) => narrownessOf(b) - narrownessOf(a));
  }

  /** Checks each connection as it is made, so a redirect or a name that changes its address gains nothing. */
  readonly fetch: Fetch = (url, init) =>
    fetch(url, { ...(init as Parameters<typeof fetch>[1]), dispatcher: this.#agent }) as Promise<Response>;

  /** The open addresses of a host. The caller must connect to one of these, and not look the name up again. */
  async resolve(hostname: string, port: number): Promise<LookupAddress[]> {
    const host = hostname.replace(/^\[|\]$/g, '');
    const found = await lookup(host, { all: true, hints: ADDRCONFIG });
    const open = found.filter(({ address }) => !this.whyClosed(address, port));
    const [first] = found;
    if (open.length > 0 || !first) return open;
    const { address } = first;
    const subject = address === host ? address : `${host} (${address})`;
    const rule = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    throw new ClosedAddressError(
      `stackd does not connect to ${subject}, which is ${this.whyClosed(address, port)}. ` +
        `An operator can open it with --allow-network ${rule}.`,
    );
  }

  /** Undefined if the address is open. */
  whyClosed(address: string, port: number): string | undefined {
    const rule = this.#rules.find((each) => (each.port ?? port) === port && contains([each.range], address));
    if (rule) return rule.allows ? undefined : 'closed by --deny-network';
    if (contains(METADATA_RANGES, address)) return "a cloud's metadata service";
    if (contains(LINK_LOCAL_RANGES, address)) return 'a link-local address';
    return contains(ownRanges(), address) ? 'its own machine' : undefined;
  }

  #connect(options: buildConnector.Options, callback: buildConnector.Callback): void {
    const port = Number(options.port || (options.protocol === 'https:' ? 443 : 80));
    this.resolve(options.hostname, port)
      .then((addresses) => {
        const checked: LookupFunction = (_host, _options, found) => found(null, addresses);
        buildConnector({ lookup: checked, autoSelectFamily: true } as buildConnector.BuildOptions)(options, callback);
      })
      .catch((error: Error) => callback(error, null));
  }
}

/** A port counts for more than any prefix. */
function narrownessOf({ range, port }: NetworkRule): number {
  return (port === undefined ? 0 : 1000) + Number(range.split('/')[1]);
}

/** An IPv4 range also holds its addresses in their IPv6 form, such as ::ffff:127.0.0.1. */
function contains(ranges: readonly string[], address: string): boolean {
  const familyOf = (each: string): 'ipv4' | 'ipv6' => (isIPv6(each) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [network = '', prefix] of ranges.map((range) => range.split('/')))
    list.addSubnet(network, Number(prefix), familyOf(network));
  return list.check(address.replace(/%.*/, ''), familyOf(address));
}

/** Why a fetch failed, in words that quote neither its URL nor its headers, as its own message would. */
export function fetchFailure(error: unknown, target: string): Error {
  const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
  if (cause instanceof ClosedAddressError) return cause;
  return new Error(`The request to ${target} failed (${cause?.code ?? cause?.message ?? 'malformed or interrupted'}).`);
}
