import type { Diagnostic, Run, StackdClient } from '#contracts';
import { diagnosticsOf } from '../failure.js';
import { renderDiagnostics } from '../render/diagnostics.js';
import { renderOutputs } from '../render/outputs.js';
import { printable } from '../render/printable.js';
import { outcomeLine } from '../render/run.js';
import { bold, indent, paragraphs } from '../render/text.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Follower } from './follower.js';

/** Says how the runs ended, and sets the exit status. */
export async function reportOutcome(
  terminal: Terminal,
  client: StackdClient,
  followers: readonly Follower[],
  { warnings = [], detailedExitcode = false }: { warnings?: Diagnostic[]; detailedExitcode?: boolean } = {},
): Promise<void> {
  const runs = followers.map(({ run }) => run);
  const problems = distinct(followers.flatMap((follower) => follower.problems));
  const succeeded = problems.length === 0 && runs.every(({ status }) => status === 'planned' || status === 'applied');
  if (!succeeded) terminal.exitStatus = 1;
  else if (detailedExitcode && runs.some(({ changed }) => changed)) terminal.exitStatus = 2;

  if (terminal.json) return terminal.printJson({ diagnostics: [...warnings, ...problems], runs });
  const ofRuns = runs.flatMap(({ deployment, diagnostics }) => diagnostics.map((each) => ({ ...each, deployment })));
  const diagnostics = renderDiagnostics([...warnings, ...ofRuns, ...problems]);
  if (diagnostics.length > 0) terminal.warn(['', ...diagnostics]);
  const outputs = await Promise.all(runs.map((run) => outputLines(client, run)));
  const outcomes = runs.length > 0 ? runs.map(outcomeLine) : ['There is no deployment to run.'];
  terminal.print(['', ...paragraphs([outcomes, ...outputs])]);
}

async function outputLines(client: StackdClient, run: Run): Promise<string[]> {
  if (run.status !== 'applied' || run.destroy) return [];
  // The apply has succeeded whether or not its outputs can be read now.
  const lines = await client.outputs(run).then(renderOutputs, (error: unknown) => {
    return diagnosticsOf(error).map(({ summary }) => `(not available: ${printable(summary)})`);
  });
  return lines.length > 0 ? [bold(`Outputs of ${printable(run.deployment)}:`), ...indent(lines, 2)] : [];
}

function distinct(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return [...new Map(diagnostics.map((each) => [JSON.stringify(each), each])).values()];
}
