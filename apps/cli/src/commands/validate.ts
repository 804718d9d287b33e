import { hasErrors, type EngineName } from '#contracts';
import { checkLockFile } from '#providers';
import { green, paragraphs, printable, renderDiagnostics } from '#report';
import { directoryTree } from '#sources';
import { checkSubjects, loadConfiguration, providerRequirementsOf, type RemoteSource, withExcerpt } from '#stacks';
import { folderName, stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export function validate(terminal: Terminal, { dir, engine }: { dir?: string; engine?: EngineName }): void {
  const folder = stackFolder(dir);
  const { configuration, unresolved, ...loaded } = loadConfiguration({ tree: directoryTree(folder), engine });
  const names = { organization: 'default', project: 'default', stack: folderName(folder) };
  const { lockFile = '', texts } = configuration;
  const ofLockFile = checkLockFile(lockFile, providerRequirementsOf(configuration), engine);
  const diagnostics = [
    ...loaded.diagnostics,
    ...checkSubjects(configuration, names),
    ...ofLockFile.map((diagnostic) => withExcerpt(diagnostic, texts)),
  ];
  const unchecked = [...new Set(unresolved.map(sourceText))];
  const isValid = !hasErrors(diagnostics);
  if (!isValid) terminal.exitStatus = 1;

  if (terminal.json) return terminal.printJson({ diagnostics, runs: [], unchecked });
  if (diagnostics.length > 0) terminal.warn([...renderDiagnostics(diagnostics), '']);
  terminal.print(paragraphs([uncheckedLines(unchecked), isValid ? [green('The configuration is valid.')] : []]));
}

function uncheckedLines(sources: readonly string[]): string[] {
  if (sources.length === 0) return [];
  return ['Not checked, since only the server fetches them:', ...sources.map((source) => `  ${printable(source)}`)];
}

/** Without the credentials that a URL may hold, in its user part or its query. */
export function sourceText({ address, version }: RemoteSource): string {
  const shown = address.replace(/\/\/[^/]*@/, '//').replace(/([?&](?!ref=)[^=&]+=)[^&]*/g, '$1…');
  return version ? `${shown} (${version})` : shown;
}
