import type { CommandUnknownOpts } from '@commander-js/extra-typings';

export interface Flag {
  name: string;
  description: string;
  takesValue: boolean;
  takesPath: boolean;
  choices?: readonly string[];
}

export interface CommandNode {
  /** Such as `stackd run list`. */
  path: string;
  /** Its subcommands, or what its argument may be. */
  words: { name: string; description: string }[];
  flags: Flag[];
  takesFolder: boolean;
}

/** Every command, as its own help lists it. */
export function commandsUnder(command: CommandUnknownOpts, path = command.name()): CommandNode[] {
  const help = command.createHelp();
  const subcommands = help
    .visibleCommands(command)
    .map((each) => ({ name: each.name(), description: each.description() }));
  const choices = command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices);
  const node = {
    path,
    words: [...subcommands, ...choices.map((name) => ({ name, description: '' }))],
    flags: help.visibleOptions(command).map(({ long = '', description, required, flags, argChoices }) => ({
      name: long,
      description,
      takesValue: required,
      takesPath: /<(dir|folder|path|(json-)?file)>/.test(flags),
      choices: argChoices,
    })),
    takesFolder: command.registeredArguments.some((each) => each.name() === 'dir'),
  };
  return [node, ...command.commands.flatMap((each) => commandsUnder(each, `${path} ${each.name()}`))];
}
