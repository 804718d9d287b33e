import { z } from 'zod';
import { type HttpClient, isLoopback } from './http-client.js';

/** Terraform's remote service discovery: the base URL, with a final slash, of a service such as `modules.v1`. */
export async function discoverService(http: HttpClient, host: string, service: string): Promise<URL> {
  const secure = new URL(`https://${host}/.well-known/terraform.json`);
  const start = isLoopback(secure) ? new URL(secure.pathname, `http://${host}`) : secure;
  const { url, body } = await http.json(start, z.record(z.string(), z.unknown()));
  const location = body[service];
  if (typeof location !== 'string') throw new Error(`${host} does not offer the service ${service}.`);
  return new URL(location.replace(/\/?$/, '/'), url);
}
