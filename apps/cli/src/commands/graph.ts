import { hasErrors, ProblemError } from '#contracts';
import { directoryTree } from '#sources';
import { loadConfiguration } from '#stacks';
import { componentGraph } from '../graph/component-graph.js';
import * as formats from '../graph/formats.js';
import { stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export function graph(terminal: Terminal, { dir, format }: { dir?: string; format: keyof typeof formats }): void {
  const { configuration, diagnostics } = loadConfiguration({ tree: directoryTree(stackFolder(dir)) });
  if (hasErrors(diagnostics)) throw new ProblemError('invalid_configuration', 'The stack has errors.', diagnostics);
  const nodes = componentGraph(configuration.root);
  terminal.report(nodes, formats[format](nodes));
}
