import { createHash } from 'node:crypto';
import { strToU8, zipSync } from 'fflate';
import { serveRoutes } from '../../sources/test/support.js';
import { PLATFORM } from '../src/address.js';

export { failureOf, folderWith, writeFiles } from '../../sources/test/support.js';

export const TERRAFORM = 'registry.terraform.io';
export const OPENTOFU = 'registry.opentofu.org';

const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data);

/** A package of the provider acme/widget, whose program is just this text. */
export function widget(version: string, text = `widget ${version}`) {
  const program = `terraform-provider-widget_v${version}`;
  const zip = zipSync({ [program]: strToU8(text) });
  return {
    version,
    text,
    zip,
    h1: `h1:${sha256(`${sha256(text).digest('hex')}  ${program}\n`).digest('base64')}`,
    zh: `zh:${sha256(zip).digest('hex')}`,
    unpacked: (host = TERRAFORM) => ({ [`${host}/acme/widget/${version}/${PLATFORM}/${program}`]: text }),
    packed: (host = TERRAFORM) => ({
      [`${host}/acme/widget/terraform-provider-widget_${version}_${PLATFORM}.zip`]: zip,
    }),
  };
}

export const needs = (...constraints: string[]) => [{ source: 'acme/widget', constraints }];

export const lockOf = (version: string, hashes: string[], host = TERRAFORM) =>
  `provider "${host}/acme/widget" {\n  version = "${version}"\n  hashes = ${JSON.stringify(hashes)}\n}\n`;

/** Each package is for this machine, unless it names a platform. */
export function serveRegistry(...packages: (ReturnType<typeof widget> & { platform?: string })[]) {
  const routes = packages.flatMap(({ version, zip, zh, platform = PLATFORM }) => [
    [`/files/${version}_${platform}.zip`, zip],
    [
      `/p/acme/widget/${version}/download/${platform.replace('_', '/')}`,
      { json: { download_url: `/files/${version}_${platform}.zip`, shasum: zh.slice(3) } },
    ],
  ]);
  return serveRoutes({
    '/.well-known/terraform.json': { json: { 'providers.v1': '/p/' } },
    '/p/acme/widget/versions': { json: { versions: packages.map(({ version }) => ({ version })) } },
    ...Object.fromEntries(routes),
  });
}

/** Loopback stand-ins for both engines' registries. */
export async function registries(terraform: Parameters<typeof serveRegistry> = [], opentofu: typeof terraform = []) {
  const servers = [await serveRegistry(...terraform), await serveRegistry(...opentofu)] as const;
  const requests = () => servers.flatMap((server) => server.requests.map(({ url }) => url!));
  return {
    registryHosts: { [TERRAFORM]: servers[0].host, [OPENTOFU]: servers[1].host },
    requests,
    downloads: () => requests().filter((url) => url.endsWith('.zip')),
  };
}
