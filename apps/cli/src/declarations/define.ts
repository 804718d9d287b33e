import type { Command } from 'commander';
import type { Terminal } from '../terminal/terminal.js';

/** Gets the command's arguments and flags in one object, by name. */
type Handler = (terminal: Terminal, options: never) => Promise<void> | void;

export type Define = (parent: Command, usage: string, description: string, load: () => Promise<Handler>) => Command;

/** A command is loaded only when it runs, which keeps `--help` instant. */
export function definer(terminal: Terminal): Define {
  return (parent, usage, description, load) => {
    const command = parent.command(usage).description(description).option('--json', 'print one JSON document');
    return command.action(async () => {
      const named = command.registeredArguments.map(
        (each, index) => [each.name(), command.processedArgs[index]] as const,
      );
      const handler = await load();
      await handler(terminal, { ...command.opts<object>(), ...Object.fromEntries(named) } as never);
    });
  };
}
