import { z } from 'zod';
import { VersionConstraints } from '../versions.js';
import { discoverService } from './discovery.js';
import { displayUrl, type HttpClient, jsonOf, type Reply } from './http-client.js';

const Versions = z.object({ modules: z.array(z.object({ versions: z.array(z.object({ version: z.string() })) })) });
const Location = z.object({ location: z.string() });

/** Asks a registry for the newest version of `NAMESPACE/NAME/SYSTEM` that fits, and for the address of its files. */
export async function resolveModule(
  http: HttpClient,
  { host, module }: { host: string; module: string },
  constraint = '',
): Promise<{ version: string; location: string }> {
  const constraints = new VersionConstraints([constraint]);
  const base = new URL(`${module}/`, await discoverService(http, host, 'modules.v1'));
  const { modules } = await jsonOf(await http.get(new URL('versions', base)), Versions);
  const versions = modules[0]?.versions.map(({ version }) => version) ?? [];

  const version = constraints.newestOf(versions);
  if (version === undefined) {
    const newest = new VersionConstraints([]).newestOf(versions);
    throw new Error(
      newest === undefined
        ? `${host} has no release of ${module}. A pre-release is only chosen by its exact version.`
        : `No version of ${module} at ${host} meets "${constraint}". The newest is ${newest}.`,
    );
  }
  const reply = await http.get(new URL(`${version}/download`, base));
  const location = reply.headers.get('x-terraform-get') ?? (await jsonOf(reply, Location)).location;
  return { version, location: absolute(location, reply) };
}

/** A URL that is no archive may name the real address in a header, as a registry does. */
export async function resolveIndirection(http: HttpClient, url: URL): Promise<string> {
  const search = `${url.search}${url.search ? '&' : ''}terraform-get=1`;
  const reply = await http.get(Object.assign(new URL(url), { search }));
  const location = reply.headers.get('x-terraform-get');
  if (location) return absolute(location, reply);
  throw new Error(
    `${displayUrl(url)} does not end in .zip or .tar.gz, and sends no X-Terraform-Get header. ` +
      'Add "?archive=zip" or "?archive=tar.gz", or put "git::" before the address of a repository.',
  );
}

function absolute(location: string, { url }: Reply): string {
  return /^\.{0,2}\//.test(location) ? new URL(location, url).href : location;
}
