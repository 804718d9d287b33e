import { type Command, InvalidArgumentError, Option, type OptionValues } from '@commander-js/extra-typings';

/** Has the flags' types inferred. A type written by hand would still fit after an optional flag was renamed. */
export function sharedFlags<Flags extends OptionValues>(add: (command: Command) => Command<[], Flags>): typeof add {
  return add;
}

export const inStack = sharedFlags((command) =>
  command.option('--stack <name>', "the stack (default: the folder's name)"),
);

export const inDeployment = sharedFlags((command) =>
  inStack(command).option('--deployment <name>', 'the deployment (default: the only one)'),
);

export const inDeployments = sharedFlags((command) =>
  inStack(command).option('--deployment <name>', 'only this deployment; may be repeated (default: all)', repeated),
);

export const inComponents = sharedFlags((command) =>
  inDeployments(command)
    .option('--component <address>', 'only this block, instance or embedded stack; may be repeated', repeated)
    .option('--exclude <address>', 'not this block, instance or embedded stack; may be repeated', repeated),
);

export function componentOption(): Option<'--component <address>'> {
  return new Option('--component <address>', 'a component instance, such as \'component.app["eu"]\'');
}

export function limitOption(limit = 50): Option<'--limit <number>', undefined, number, number> {
  return new Option('--limit <number>', 'how many to list').argParser(positiveInteger).default(limit);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}
