import { hasErrors, ProblemError } from '#contracts';
import { directoryTree } from '#sources';
import { loadConfiguration } from '#stacks';
import { componentGraph } from '../graph/component-graph.js';
import { dot, mermaid } from '../graph/formats.js';
import { stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

const FORMATS = { mermaid, dot };

export function graph(terminal: Terminal, { dir, format }: { dir?: string; format: keyof typeof FORMATS }): void {
  const { configuration, diagnostics } = loadConfiguration({ tree: directoryTree(stackFolder(dir)) });
  if (hasErrors(diagnostics)) throw new ProblemError('invalid_configuration', 'The stack has errors.', diagnostics);
  const nodes = componentGraph(configuration.root);
  terminal.report(nodes, FORMATS[format](nodes));
}
