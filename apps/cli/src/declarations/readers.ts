import type { Command } from 'commander';
import type { Define } from './define.js';

/** `grant` and `revoke`, for a variable set or for a stack's published outputs. */
export function addReaderCommands(parent: Command, define: Define, argument: 'set' | 'upstream', what: string): void {
  for (const [verb, description] of [
    ['grant', `Let a stack, or "*" for all, read ${what}`],
    ['revoke', 'Take such a grant back'],
  ] as const) {
    define(parent, `${verb} <${argument}> <reader>`, description, async () => {
      return (await import('../commands/readers.js')).changeReaders(verb);
    });
  }
}
