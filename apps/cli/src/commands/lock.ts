import { isDeepStrictEqual } from 'node:util';
import { EngineName, hasErrors, ProblemError } from '#contracts';
import { findProgram } from '#engine';
import { lockedEngine, writeLockFile } from '#providers';
import { aligned, paragraphs, printable } from '#report';
import { directoryTree } from '#sources';
import { forEngine, providerRequirementsOf, type Configuration } from '#stacks';
import { CommandError } from '../failure.js';
import { registryCredentials } from '../registry-credentials.js';
import { loadWithRemoteSources, type UnfetchedSource } from '../remote-sources.js';
import { stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';
import { sourceText } from './validate.js';

interface LockOptions {
  dir?: string;
  engine?: EngineName;
  providerMirror?: string;
  platform?: string[];
  upgrade?: boolean;
  registryCredentialsFile?: string;
  defaultRegistry?: string;
}

export async function lock(terminal: Terminal, options: LockOptions): Promise<void> {
  const { providerMirror: mirror, platform: platforms, upgrade, defaultRegistry } = options;
  const directory = stackFolder(options.dir);
  // The last is what `stackd dev` would run here.
  const engine = options.engine ?? lockedEngine(directory) ?? (findProgram('terraform') ? 'terraform' : 'opentofu');
  const credentials = registryCredentials(terminal.host.env, options.registryCredentialsFile);
  const settings = { credentials, defaultRegistry: defaultRegistry || undefined };
  const { configuration, diagnostics, unfetched } = await loadWithRemoteSources(
    directoryTree(directory),
    engine,
    settings,
  );
  // A file that could not be read may name providers, whose entries would be dropped.
  if (hasErrors(diagnostics)) throw new ProblemError('invalid_configuration', 'Invalid configuration', diagnostics);

  if (!options.engine) refuseIfEnginesDiffer(configuration);
  const requirements = providerRequirementsOf(configuration);
  const isPartial = unfetched.length > 0;
  const request = { directory, requirements, isPartial, engine, mirror, platforms, upgrade, credentials };
  const result = await writeLockFile(request);

  const rows = result.providers.map(({ address, version, previousVersion = version }) =>
    [address, previousVersion === version ? version : `${previousVersion} -> ${version}`].map(printable),
  );
  const file = printable(result.file);
  const summary = result.changed
    ? `Wrote ${file}. Commit it with the stack.`
    : rows.length > 0
      ? `${file} is up to date.`
      : 'The stack uses no provider that needs a lock.';
  const unchecked = unfetched.map(({ source }) => sourceText(source));
  const warnings = result.warnings.map((warning) => printable(`Warning: ${warning}`));
  terminal.report(
    { ...result, unchecked },
    paragraphs([aligned(rows), warnings, unfetchedLines(unfetched), [summary]]),
  );
}

function unfetchedLines(unfetched: readonly UnfetchedSource[]): string[] {
  if (unfetched.length === 0) return [];
  return [
    'Not checked, since they cannot be fetched here:',
    ...unfetched.map(({ source, reason }) => printable(`  ${sourceText(source)}: ${reason}`)),
    "If a run lacks a provider that only they need, add it to the stack's required_providers and lock again.",
  ];
}

function refuseIfEnginesDiffer(configuration: Configuration): void {
  const [terraform, opentofu] = EngineName.options.map((name) =>
    providerRequirementsOf(forEngine(configuration, name)).map(({ source, constraints, pins }) => [
      source,
      constraints,
      pins.map(({ constraint }) => constraint),
    ]),
  );
  if (isDeepStrictEqual(terraform, opentofu)) return;
  throw new CommandError('The .tofu files need other providers than the .tf files', 'Name the engine with --engine.');
}
