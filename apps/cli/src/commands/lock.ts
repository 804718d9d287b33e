import { isDeepStrictEqual } from 'node:util';
import { EngineName, hasErrors, ProblemError } from '#contracts';
import { writeLockFile } from '#providers';
import { aligned, paragraphs, printable } from '#report';
import { directoryTree } from '#sources';
import { forEngine, loadConfiguration, providerRequirementsOf, type Configuration } from '#stacks';
import { CommandError } from '../failure.js';
import { stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';
import { sourceText, uncheckedLines } from './validate.js';

interface LockOptions {
  dir?: string;
  engine?: EngineName;
  providerMirror?: string;
  platform?: string[];
  upgrade?: boolean;
}

export async function lock(terminal: Terminal, options: LockOptions): Promise<void> {
  const { engine, providerMirror: mirror, platform: platforms, upgrade } = options;
  const directory = stackFolder(options.dir);
  const { configuration, diagnostics, unresolved } = loadConfiguration({ tree: directoryTree(directory), engine });
  // A file that could not be read may name providers, whose entries would be dropped.
  if (hasErrors(diagnostics)) throw new ProblemError('invalid_configuration', 'Invalid configuration', diagnostics);

  if (!engine) refuseIfEnginesDiffer(configuration);
  const requirements = providerRequirementsOf(configuration);
  const result = await writeLockFile({ directory, requirements, engine, mirror, platforms, upgrade });

  const rows = result.providers.map(({ address, version, previousVersion = version }) =>
    [address, previousVersion === version ? version : `${previousVersion} -> ${version}`].map(printable),
  );
  const file = printable(result.file);
  const summary = result.changed
    ? `Wrote ${file}. Commit it with the stack.`
    : rows.length > 0
      ? `${file} is up to date.`
      : 'The stack uses no provider that needs a lock.';
  const unchecked = [...new Set(unresolved.map(sourceText))];
  terminal.report({ ...result, unchecked }, paragraphs([aligned(rows), uncheckedLines(unchecked), [summary]]));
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
