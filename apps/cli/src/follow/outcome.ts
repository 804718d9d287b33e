import { type Diagnostic, otherDiagnostics, type Run, type StackdClient } from '#contracts';
import { bold, indent, paragraphs, printable, renderDiagnostics } from '#report';
import { diagnosticsOf } from '../failure.js';
import { renderAftermath } from '../render/aftermath.js';
import { renderHold } from '../render/hold.js';
import { renderOutputs } from '../render/outputs.js';
import { outcomeLines } from '../render/run.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Follower } from './follower.js';

/** More would push the errors off the screen. */
const RESOURCES_LISTED = 20;

interface OutcomeOptions {
  warnings?: Diagnostic[];
  detailedExitcode?: boolean;
}

/** Says how the runs ended, and sets the exit status. */
export async function reportOutcome(
  terminal: Terminal,
  client: StackdClient,
  followers: readonly Follower[],
  { warnings = [], detailedExitcode = false }: OutcomeOptions = {},
): Promise<void> {
  const runs = followers.map(({ run }) => run);
  const problems = problemsOf(followers);
  terminal.exitStatus = exitStatusOf(followers, detailedExitcode);

  if (terminal.json) return terminal.printJson({ diagnostics: [...warnings, ...problems], runs });
  const ofRuns = runs.flatMap((run) => otherDiagnostics(run).map((each) => ({ ...each, deployment: run.deployment })));
  const diagnostics = renderDiagnostics([...warnings, ...ofRuns, ...problems]);
  if (diagnostics.length > 0) terminal.warn(['', ...diagnostics]);
  const outputs = await Promise.all(runs.map((run) => outputLines(client, run)));
  const outcomes = runs.length > 0 ? runs.flatMap(outcomeLines) : ['There is no deployment to run.'];
  const holds = runs.map((run) => (run.hold ? renderHold(run, run.hold) : []));
  const aftermaths = runs.map((run) => renderAftermath(run, RESOURCES_LISTED));
  terminal.print(['', ...paragraphs([outcomes, ...outputs, ...aftermaths, ...holds])]);
}

export function exitStatusOf(followers: readonly Follower[], detailed = false): Terminal['exitStatus'] {
  const succeeded = ({ run, problems }: Follower): boolean =>
    problems.length === 0 && ['planned', 'applied'].includes(run.status);
  if (!followers.every(succeeded)) return 1;
  return detailed && followers.some(({ run }) => run.changed) ? 2 : 0;
}

export function problemsOf(followers: readonly Follower[]): Diagnostic[] {
  const problems = followers.flatMap((follower) => follower.problems);
  return [...new Map(problems.map((each) => [JSON.stringify(each), each])).values()];
}

async function outputLines(client: StackdClient, run: Run): Promise<string[]> {
  if (run.status !== 'applied' || run.destroy || run.mode === 'push') return [];
  // The apply has succeeded whether or not its outputs can be read now.
  const lines = await client.outputs(run, { secrets: false }).then(renderOutputs, (error: unknown) => {
    return diagnosticsOf(error).map(({ summary }) => `(not available: ${printable(summary)})`);
  });
  return lines.length > 0 ? [bold(`Outputs of ${printable(run.deployment)}:`), ...indent(lines, 2)] : [];
}
