import { z } from 'zod';
import { type HttpClient, isLoopback, jsonOf } from './http-client.js';

/** Terraform's remote service discovery: the base URL, with a final slash, of a service such as `modules.v1`. */
export async function discoverService(http: HttpClient, host: string, service: string): Promise<URL> {
  const secure = new URL(`https://${host}/.well-known/terraform.json`);
  const reply = await http.get(isLoopback(secure) ? new URL(secure.pathname, `http://${host}`) : secure);
  const location = (await jsonOf(reply, z.record(z.string(), z.unknown())))[service];
  if (typeof location !== 'string') throw new Error(`${host} does not offer the service ${service}.`);
  return new URL(location.replace(/\/?$/, '/'), reply.url);
}
