import { EngineName, REGISTRY_HOSTS, type UsedProvider } from '#contracts';
import { type Block, constantString, parseNative, quoteString, type Range, rangeOf, type Span } from '#hcl';
import { aliasesOf, partsOf } from './address.js';
import { ProviderTrustError, refusal } from './trust-error.js';

export const LOCK_FILE_NAME = '.terraform.lock.hcl';

const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

export interface LockEntry {
  readonly address: string;
  readonly version: string;
  readonly constraints?: string;
  /** `h1:` is the hash of a package's files, and `zh:` that of its zip file. Any one of them vouches for a package. */
  readonly hashes: readonly string[];
  readonly range?: Range;
}

/** An entry, with the lock file that it is from. */
export type TrustedEntry = LockEntry & { readonly trustedBy: UsedProvider['trustedBy'] };

/** The entries by address. Throws a ProviderTrustError if the file is malformed. */
export function parseLockFile(text: string, filename: string): Map<string, LockEntry> {
  const { body, problems } = parseNative(text, filename);
  if (!body || problems.length > 0) {
    throw new ProviderTrustError(problems.map((problem) => ({ severity: 'error', ...problem })));
  }
  const entries = new Map<string, LockEntry>();
  for (const block of body.blocks.filter(({ type }) => type === 'provider')) {
    const entry = entryOf(block);
    if (entries.has(entry.address)) throw malformed(block.header, `${entry.address} is locked twice.`);
    entries.set(entry.address, entry);
  }
  return entries;
}

function entryOf({ labels, header, body }: Block): LockEntry {
  const [address] = labels;
  if (labels.length !== 1 || address?.split('/').length !== 3) {
    throw malformed(header, 'An entry needs one label of the form "HOST/NAMESPACE/TYPE".');
  }
  const values = new Map(body.attributes.map(({ name, value }) => [name, value]));
  const [version, constraints] = [values.get('version'), values.get('constraints')].map(
    (value) => value && constantString(value),
  );
  if (!version || !VERSION.test(version)) throw malformed(header, 'An entry needs a version such as "1.2.3".');

  const list = values.get('hashes');
  if (list && list.kind !== 'tuple') throw malformed(list, 'The hashes must be a list.');
  const hashes = (list?.items ?? []).map((item) => {
    const hash = constantString(item);
    if (!hash?.includes(':')) throw malformed(item, 'A hash must be a string such as "h1:…".');
    return hash;
  });
  return { address: address.toLowerCase(), version, constraints, hashes, range: rangeOf(header) };
}

function malformed(span: Span, problem: string): ProviderTrustError {
  return refusal('Invalid lock file', `${problem} Mend the file, or delete it and run "stackd lock".`, rangeOf(span));
}

/** In the layout that the engines write, so that neither changes the other's file. */
export function formatLockEntries(entries: readonly LockEntry[]): string {
  return entries
    .toSorted((a, b) => (a.address < b.address ? -1 : 1))
    .map(({ address, version, constraints, hashes }) => {
      const versionLines = constraints
        ? [`version     = ${quoteString(version)}`, `constraints = ${quoteString(constraints)}`]
        : [`version = ${quoteString(version)}`];
      const hashLines = [...new Set(hashes)].sort().map((hash) => `  ${quoteString(hash)},`);
      const lines = [...versionLines, ...(hashLines.length > 0 ? ['hashes = [', ...hashLines, ']'] : [])];
      return `provider ${quoteString(address)} {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
    })
    .join('\n');
}

/** An entry for either engine's registry serves both. */
export function entryFor(address: string, locked: ReadonlyMap<string, LockEntry>): LockEntry | undefined {
  return aliasesOf(address).flatMap((alias) => locked.get(alias) ?? [])[0];
}

/** The engine that the entries were written for, if any is for an engine's own registry. */
export function engineOf(locked: ReadonlyMap<string, LockEntry>): EngineName | undefined {
  const hosts = new Set([...locked.keys()].map((address) => partsOf(address).host));
  return EngineName.options.find((engine) => hosts.has(REGISTRY_HOSTS[engine]));
}
