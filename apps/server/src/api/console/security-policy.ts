import { LRUCache } from 'lru-cache';
import { discoverEndpoint } from '../../domains/access/index.js';

const DISCOVERY_KEPT_MS = 60_000;

const DIRECTIVES = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

/** The console's content security policy. It may call this server, and the issuer where people log in. */
export class SecurityPolicy {
  // Some issuers hand out tokens on another host. One that is away must not keep the console from loading.
  readonly #tokenOrigins = new LRUCache<string, string>({
    max: 1,
    ttl: DISCOVERY_KEPT_MS,
    allowStale: true,
    fetchMethod: (issuer, known) =>
      discoverEndpoint(issuer, 'token_endpoint').then(
        ({ origin }) => origin,
        () => known ?? new URL(issuer).origin,
      ),
  });

  constructor(private readonly issuer: string | undefined) {}

  async header(): Promise<string> {
    const { issuer } = this;
    const origins = issuer === undefined ? [] : [new URL(issuer).origin, await this.#tokenOrigins.forceFetch(issuer)];
    return [...DIRECTIVES, ['connect-src', "'self'", ...new Set(origins)].join(' ')].join('; ');
  }
}
