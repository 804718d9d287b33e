import { z } from 'zod';
import { VersionConstraints } from '../versions.js';
import { type ParsedAddress, parseAddress } from './address.js';
import { discoverService } from './discovery.js';
import { displayUrl, type HttpClient, jsonOf, type Reply } from './http-client.js';

const Versions = z.object({ modules: z.array(z.object({ versions: z.array(z.object({ version: z.string() })) })) });
const Location = z.object({ location: z.string(), use_registry_credentials: z.boolean().nullish() });

/** Asks a registry for the newest version of `NAMESPACE/NAME/SYSTEM` that fits, and for the address of its files. */
export async function resolveModule(
  http: HttpClient,
  { host, module }: { host: string; module: string },
  constraint = '',
): Promise<{ version: string; location: ParsedAddress }> {
  const constraints = new VersionConstraints([constraint]);
  const base = new URL(`${module}/`, await discoverService(http, host, 'modules.v1'));
  const { body } = await http.json(new URL('versions', base), Versions);
  const versions = body.modules[0]?.versions.map(({ version }) => normalised(version)) ?? [];

  const version = constraints.newestOf(versions);
  if (version === undefined) {
    const newest = new VersionConstraints([]).newestOf(versions);
    throw new Error(
      newest === undefined
        ? `${host} has no release of ${module}. A pre-release is only chosen by its exact version.`
        : `No version of ${module} at ${host} meets "${constraint}". The newest is ${newest}.`,
    );
  }
  return { version, location: await http.get(new URL(`${version}/download`, base), locationIn) };
}

/** As the engines put it in the URL: `v1.02` is `1.2.0`. */
function normalised(version: string): string {
  return version.replace(/^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?=$|[-+])/, (_, major, minor = 0, patch = 0) =>
    [major, minor, patch].map(Number).join('.'),
  );
}

async function locationIn(reply: Reply): Promise<ParsedAddress> {
  const header = reply.headers.get('x-terraform-get');
  if (header) return parseAddress(absolute(header, reply));
  const { location, use_registry_credentials } = await jsonOf(reply, Location);
  // With that field, true or false, the location is the archive itself. OpenTofu 1.12 brought it in.
  if (typeof use_registry_credentials !== 'boolean') return parseAddress(absolute(location, reply));
  return { package: { kind: 'http', url: new URL(location, reply.url), isArchive: true }, subdirectory: '.' };
}

/** A URL that is no archive may name the real address in a header, as a registry does. */
export async function resolveIndirection(http: HttpClient, url: URL): Promise<string> {
  const search = `${url.search}${url.search ? '&' : ''}terraform-get=1`;
  const location = await http.get(Object.assign(new URL(url), { search }), (reply) =>
    absolute(reply.headers.get('x-terraform-get') ?? '', reply),
  );
  if (location) return location;
  throw new Error(
    `${displayUrl(url)} does not end in .zip or .tar.gz, and sends no X-Terraform-Get header. ` +
      'Add "?archive=zip" or "?archive=tar.gz", or put "git::" before the address of a repository.',
  );
}

function absolute(location: string, { url }: Reply): string {
  return /^\.{0,2}\//.test(location) ? new URL(location, url).href : location;
}
