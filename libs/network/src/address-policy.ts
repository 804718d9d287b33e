import { ADDRCONFIG, type LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIPv6, type LookupFunction } from 'node:net';
import pTimeout from 'p-timeout';
import { Agent, buildConnector } from 'undici';
import { LINK_LOCAL_RANGES, METADATA_RANGES, ownRanges } from './closed-ranges.js';
import { contains } from './contains.js';
import { ClosedAddressError } from './failure.js';
import { type Fetch, fetchWith, withProxies } from './proxy.js';
import { portOf, withoutBrackets } from './proxy-choice.js';
import { type NetworkRule, type NetworkRules, parseRule } from './rule.js';

/** Behind a proxy, the resolver may never answer for outside names. */
const PROXIED_LOOKUP_MS = 2000;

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
  readonly fetch: Fetch = fetchWith(withProxies(this.#agent, (origin) => this.checkForProxy(origin)));

  /** The open addresses of a host. The caller must connect to one of these, and not look the name up again. */
  async resolve(hostname: string, port: number): Promise<LookupAddress[]> {
    const found = await addressesOf(hostname);
    const open = found.filter(({ address }) => !this.whyClosed(address, port));
    const [first] = found;
    if (open.length > 0 || !first) return open;
    throw this.#refusal(hostname, first.address, port);
  }

  /** A proxy may pick any address of a name, so all must be open. A name that only the proxy knows passes. */
  async checkForProxy(url: URL): Promise<void> {
    const port = portOf(url);
    const found = await pTimeout(addressesOf(url.hostname), { milliseconds: PROXIED_LOOKUP_MS }).catch(() => []);
    // An address is judged as it stands, however the lookup went.
    const addresses = [withoutBrackets(url.hostname), ...found.map(({ address }) => address)];
    const closed = addresses.find((address) => this.whyClosed(address, port));
    if (closed) throw this.#refusal(url.hostname, closed, port);
  }

  /** Undefined if the address is open. */
  whyClosed(address: string, port: number): string | undefined {
    const rule = this.#rules.find((each) => (each.port ?? port) === port && contains([each.range], address));
    if (rule) return rule.allows ? undefined : 'closed by --deny-network';
    if (contains(METADATA_RANGES, address)) return "a cloud's metadata service";
    if (contains(LINK_LOCAL_RANGES, address)) return 'a link-local address';
    return contains(ownRanges(), address) ? 'its own machine' : undefined;
  }

  #refusal(hostname: string, address: string, port: number): ClosedAddressError {
    const host = withoutBrackets(hostname);
    const subject = address === host ? address : `${host} (${address})`;
    const rule = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    return new ClosedAddressError(
      `stackd does not connect to ${subject}, which is ${this.whyClosed(address, port)}. ` +
        `An operator can open it with --allow-network ${rule}.`,
    );
  }

  #connect(options: buildConnector.Options, callback: buildConnector.Callback): void {
    this.resolve(options.hostname, portOf(options))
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

function addressesOf(hostname: string): Promise<LookupAddress[]> {
  return lookup(withoutBrackets(hostname), { all: true, hints: ADDRCONFIG });
}
