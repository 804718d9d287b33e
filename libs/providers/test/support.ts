import { createHash } from 'node:crypto';
import { strToU8, zipSync } from 'fflate';
import { createMessage, generateKey, type Key, type PrivateKey, sign } from 'openpgp';
import { type Route, serveRoutes } from '../../sources/test/support.js';
import { PLATFORM } from '../src/address.js';

export { failureOf, folderWith, writeFiles } from '../../sources/test/support.js';

export const TERRAFORM = 'registry.terraform.io';
export const OPENTOFU = 'registry.opentofu.org';

const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data);

export const packageOf = (version: string, zip: Uint8Array) => ({
  version,
  zip,
  zh: `zh:${sha256(zip).digest('hex')}`,
});

/** A package of the provider acme/widget, whose program is just this text. */
export function widget(version: string, text = `widget ${version}`) {
  const program = `terraform-provider-widget_v${version}`;
  const zip = zipSync({ [program]: strToU8(text) });
  return {
    ...packageOf(version, zip),
    text,
    h1: `h1:${sha256(`${sha256(text).digest('hex')}  ${program}\n`).digest('base64')}`,
    unpacked: (host = TERRAFORM) => ({ [`${host}/acme/widget/${version}/${PLATFORM}/${program}`]: text }),
    packed: (host = TERRAFORM) => ({
      [`${host}/acme/widget/terraform-provider-widget_${version}_${PLATFORM}.zip`]: zip,
    }),
  };
}

export const needs = (...constraints: string[]) => [{ source: 'acme/widget', constraints }];

export const lockOf = (version: string, hashes: string[], host = TERRAFORM) =>
  `provider "${host}/acme/widget" {\n  version = "${version}"\n  hashes = ${JSON.stringify(hashes)}\n}\n`;

/** It is for this machine, unless it names a platform. */
type Package = ReturnType<typeof packageOf> & { platform?: string };

export interface Signing {
  key?: PrivateKey;
  /** The keys that the registry names. By default, the one that signs. */
  listed?: Key[];
  /** These change the list of checksums before it is signed, and after. */
  signed?: (sums: string) => string;
  served?: (sums: string) => string;
}

export const newKey = async () => (await generateKey({ userIDs: { name: 'Acme' }, format: 'object' })).privateKey;

let usualKey: Promise<PrivateKey> | undefined;

/** The provider registry protocol, for acme/TYPE. */
export async function registryRoutes(packages: Package[], signing: Signing = {}, type = 'widget') {
  const { key = await (usualKey ??= newKey()), listed = [key], signed = String, served = String } = signing;
  const signing_keys = {
    gpg_public_keys: listed.map((each) => ({ key_id: each.getKeyID().toHex(), ascii_armor: each.toPublic().armor() })),
  };
  const files = packages.map(({ platform = PLATFORM, ...each }) => {
    const [os, arch] = platform.split('_');
    return { ...each, os, arch, filename: `terraform-provider-${type}_${each.version}_${platform}.zip` };
  });
  const protocols = ['5.0'];
  const versions = [...new Set(files.map(({ version }) => version))].map((version) => ({ version, protocols }));
  const routes: Record<string, Route> = {
    '/.well-known/terraform.json': { json: { 'providers.v1': '/p/' } },
    [`/p/acme/${type}/versions`]: { json: { versions } },
  };
  for (const { version, zip, zh, os, arch, filename } of files) {
    const siblings = files.filter((each) => each.version === version);
    const sums = signed(siblings.map((each) => `${each.zh.slice(3)}  ${each.filename}\n`).join(''));
    const message = await createMessage({ binary: strToU8(sums) });
    const [download_url, shasums_url] = [`/files/${filename}`, `/files/${version}_SHA256SUMS`];
    const shasums_signature_url = `${shasums_url}.sig`;
    const urls = { download_url, shasums_url, shasums_signature_url };
    routes[download_url] = zip;
    routes[shasums_url] = strToU8(served(sums));
    routes[shasums_signature_url] = await sign({ message, signingKeys: key, detached: true, format: 'binary' });
    routes[`/p/acme/${type}/${version}/download/${os}/${arch}`] = {
      json: { protocols, os, arch, filename, shasum: zh.slice(3), ...urls, signing_keys },
    };
  }
  return routes;
}

export async function serveSignedRegistry(packages: Package[], signing?: Signing) {
  return serveRoutes(await registryRoutes(packages, signing));
}

/** Loopback stand-ins for both engines' registries. */
export async function registries(terraform: Package[] = [], opentofu: Package[] = []) {
  const servers = [await serveSignedRegistry(terraform), await serveSignedRegistry(opentofu)] as const;
  const requests = () => servers.flatMap((server) => server.requests.map(({ url }) => url!));
  return {
    registryHosts: { [TERRAFORM]: servers[0].host, [OPENTOFU]: servers[1].host },
    requests,
    downloads: () => requests().filter((url) => url.endsWith('.zip')),
  };
}
