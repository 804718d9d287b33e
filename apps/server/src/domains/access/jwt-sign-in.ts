import { Injectable } from '@nestjs/common';
import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { ProblemError, type SignInMethods } from '#contracts';
import { Caller, Logger, Settings, type SignInIssuer } from '../../platform/index.js';
import type { GrantHolder } from './api-tokens.js';
import { grantsFor } from './claim-rules.js';
import { discoverEndpoint } from './discovery.js';

const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'];
const CLOCK_SKEW_SECONDS = 30;
const DISCOVERY_KEPT_MS = 24 * 3600_000;

/** jose's codes for trouble with the issuer's key set, rather than with the token. */
const ISSUER_FAULTS = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];

export function isJwt(token: string): boolean {
  return token.split('.').length === 3;
}

/** Accepts the JWTs of the OIDC issuers that the operator lists. */
@Injectable()
export class JwtSignIn {
  readonly #keySets = new LRUCache<string, JWTVerifyGetKey>({
    max: 100,
    ttl: DISCOVERY_KEPT_MS,
    fetchMethod: discoverKeys,
  });

  constructor(
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  methods(): SignInMethods {
    const { issuers } = this.settings.signIn;
    const [login = null] = issuers.flatMap(({ issuer, audience, login: given }) =>
      given ? [{ issuer, clientId: audience, scopes: given.scopes }] : [],
    );
    return { login };
  }

  holders(): GrantHolder[] {
    return this.settings.signIn.issuers.flatMap(({ name, rules }) =>
      rules.map((grant, index) => ({ title: `sign-in rule ${index + 1} of issuer "${name}"`, grant })),
    );
  }

  /** The names of the issuers with a rule that names this stack. */
  issuersNaming(stack: string): string[] {
    const { issuers } = this.settings.signIn;
    return issuers.filter(({ rules }) => rules.some(({ stacks }) => stacks?.includes(stack))).map(({ name }) => name);
  }

  async callerOf(token: string): Promise<Caller> {
    const issuer = this.#issuerOf(token);
    const payload = await this.#verify(token, issuer);
    const name = payload[issuer.nameClaim];
    if (typeof name !== 'string' || name === '') throw refusal(`it has no "${issuer.nameClaim}" claim`);
    const actor = `${issuer.name}:${name}`;
    const grants = grantsFor(payload, issuer.rules);
    if (grants.length === 0)
      throw new ProblemError('forbidden', `No rule in the server's sign-in file gives ${actor} a role.`);
    return new Caller(actor, grants, new Date(Number(payload.exp) * 1000));
  }

  #issuerOf(token: string): SignInIssuer {
    const claims = unverifiedClaims(token);
    // A configuration chooses its tokens' audience, so a plan could otherwise mint its way to a role.
    if ('terraform_operation' in claims) throw refusal("it is a job's identity token, and those never sign in");
    const issuer = this.settings.signIn.issuers.find((each) => each.issuer === claims.iss);
    if (!issuer) throw refusal("its issuer is not in the server's sign-in file");
    return issuer;
  }

  async #verify(token: string, { issuer, audience }: SignInIssuer): Promise<JWTPayload> {
    const checks = {
      issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_SECONDS,
    };
    try {
      return (await jwtVerify(token, await this.#keySets.forceFetch(issuer), checks)).payload;
    } catch (err) {
      if (err instanceof errors.JWTExpired) throw refusal('it has expired');
      if (err instanceof errors.JWTClaimValidationFailed && err.claim === 'aud')
        throw refusal(`its audience must be "${audience}"`);
      if (err instanceof errors.JOSEError && !ISSUER_FAULTS.includes(err.code)) throw refusal(err.message);
      this.logger.warn({ err, issuer }, "Could not read an issuer's keys");
      throw new ProblemError('unavailable', `Cannot read the keys of ${issuer}. The cause is in the server's log.`);
    }
  }
}

async function discoverKeys(issuer: string): Promise<JWTVerifyGetKey> {
  return createRemoteJWKSet(await discoverEndpoint(issuer, 'jwks_uri'));
}

function unverifiedClaims(token: string): JWTPayload {
  try {
    return decodeJwt(token);
  } catch {
    throw refusal('it is malformed');
  }
}

function refusal(reason: string): ProblemError {
  return new ProblemError('unauthenticated', `The JWT is refused: ${reason}.`);
}
