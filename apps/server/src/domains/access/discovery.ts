import { z } from 'zod';
import { isPrivateChannel } from '#contracts';

const TIMEOUT_MS = 5000;

/** One address from an OIDC issuer's discovery document. */
export async function discoverEndpoint(issuer: string, name: 'jwks_uri' | 'token_endpoint'): Promise<URL> {
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: 'error' });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const document = z.looseObject({ issuer: z.literal(issuer) }).parse(await response.json());
  return new URL(z.string().refine(isPrivateChannel, `${name} must be an https:// URL`).parse(document[name]));
}
