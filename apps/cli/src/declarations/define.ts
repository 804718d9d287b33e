import { Argument, type Command, type CommandUnknownOpts, type OptionValues } from '@commander-js/extra-typings';
import type { Terminal } from '../terminal/terminal.js';

/** Gets the command's arguments and flags in one object, by name. */
type Handler<Options> = (terminal: Terminal, options: Options) => Promise<void> | void;

/** `push <file> [dir]` gives `{ file: string; dir?: string }`. Commander types arguments only by position. */
type ArgumentsOf<Usage extends string> = Usage extends `${infer Word} ${infer Rest}`
  ? ArgumentsOf<Word> & ArgumentsOf<Rest>
  : Usage extends `<${infer Name}>`
    ? Record<Name, string>
    : Usage extends `[${infer Name}]`
      ? Partial<Record<Name, string>>
      : unknown;

type NamesInOnlyOne<A, B> = Exclude<keyof A, keyof B> | Exclude<keyof B, keyof A>;

/** Assignability alone would accept a renamed optional flag, so the two sets of names must be equal too. */
type SameNames<Declared, Taken> = [NamesInOnlyOne<Declared, Taken>] extends [never]
  ? unknown
  : { declaredOrHandledButNotBoth: NamesInOnlyOne<Declared, Taken> };

/** A command being declared. `Declared` is the type of its arguments and flags so far. */
class Declaration<Declared> {
  constructor(
    private readonly command: Command,
    private readonly terminal: Terminal,
  ) {}

  flags<Flags extends OptionValues>(add: (command: Command) => Command<[], Flags>): Declaration<Declared & Flags> {
    add(this.command);
    return new Declaration(this.command, this.terminal);
  }

  /** Adds a required argument that takes one of a few words. */
  choice<Name extends string, const Choice extends string>(
    name: Name,
    description: string,
    choices: readonly Choice[],
  ): Declaration<Declared & Record<Name, Choice>> {
    this.command.addArgument(new Argument(`<${name}>`, description).choices(choices));
    return new Declaration(this.command, this.terminal);
  }

  /** The handler is loaded only when the command runs, which keeps `--help` fast. */
  handler<Taken>(load: (() => Promise<Handler<Taken> & Handler<Declared>>) & SameNames<Declared, Taken>): void {
    const command: CommandUnknownOpts = this.command;
    command.action(async () => {
      const named = command.registeredArguments.map((each, index) => [each.name(), command.processedArgs[index]]);
      const handle: Handler<Declared> = await load();
      await handle(this.terminal, { ...command.opts(), ...Object.fromEntries(named) } as Declared);
    });
  }
}

export type Define = <Usage extends string>(
  parent: Command,
  usage: Usage,
  description: string,
) => Declaration<ArgumentsOf<Usage>>;

export function definer(terminal: Terminal): Define {
  return (parent, usage: string, description) => {
    const command = parent.command(usage).description(description);
    // Handlers read this from the terminal.
    command.option('--json', 'print one JSON document');
    return new Declaration(command, terminal);
  };
}

/** Gives loaders for the exports of a module, without importing it yet. */
export function lazy<Module>(
  importModule: () => Promise<Module>,
): <Name extends keyof Module>(name: Name) => () => Promise<Module[Name]> {
  return (name) => async () => (await importModule())[name];
}
