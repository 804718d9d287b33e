import { Argument, Option, type Command } from 'commander';
import type { Define } from './define.js';

export function addInitCommand(program: Command, define: Define): void {
  define(
    program,
    'init [dir]',
    'Write a small stack to start from',
    async () => (await import('../commands/init.js')).init,
  );
}

export function addGraphCommand(program: Command, define: Define): void {
  define(program, 'graph [dir]', 'Draw how the components depend on each other, with no daemon', async () => {
    return (await import('../commands/graph.js')).graph;
  }).addOption(new Option('--format <name>', 'the language').choices(['mermaid', 'dot']).default('mermaid'));
}

export function addCompletionCommand(program: Command, define: Define): void {
  define(program, 'completion', "Print a shell's completion script", async () => {
    return (await import('../commands/completion.js')).completionOf(program);
  }).addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish']));
}
