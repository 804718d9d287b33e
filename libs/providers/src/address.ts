import { type EngineName, REGISTRY_HOSTS } from '#contracts';
import { refusal } from './trust-error.js';

const GO_ARCHITECTURES: Partial<Record<NodeJS.Architecture, string>> = { x64: 'amd64', ia32: '386' };

/** This machine, as provider packages name it. */
export const PLATFORM = `${process.platform}_${GO_ARCHITECTURES[process.arch] ?? process.arch}`;

/** An address becomes part of paths and URLs, so no part of it may be `..` or hold punctuation. */
const ADDRESS = /^[\p{L}\p{N}][\p{L}\p{N}.-]*(:\d+)?(\/[\p{L}\p{N}][\p{L}\p{N}_-]*){2}$/u;

/** `HOST/NAMESPACE/TYPE`, for a source that may leave out the engine's own registry. */
export function addressOf(source: string, engine: EngineName): string {
  const address = (source.split('/').length === 2 ? `${REGISTRY_HOSTS[engine]}/${source}` : source).toLowerCase();
  if (!ADDRESS.test(address)) {
    throw refusal('Invalid provider source', `${JSON.stringify(source)} is not NAMESPACE/TYPE or HOST/NAMESPACE/TYPE.`);
  }
  return address;
}

export function partsOf(address: string): { host: string; namespace: string; type: string } {
  const [host = '', namespace = '', type = ''] = address.split('/');
  return { host, namespace, type };
}

/** The address, and then the same provider in the other engine's registry if it is in either's. */
export function aliasesOf(address: string): string[] {
  const { host, namespace, type } = partsOf(address);
  const hosts = Object.values(REGISTRY_HOSTS);
  if (!hosts.includes(host)) return [address];
  return [address, ...hosts.filter((other) => other !== host).map((other) => `${other}/${namespace}/${type}`)];
}
