import { InvalidArgumentError, Option, type Command } from 'commander';

export function inDeployment(command: Command): Command {
  return command.addOption(stackOption()).option('--deployment <name>', 'the deployment (default: the only one)');
}

export function stackOption(): Option {
  return new Option('--stack <name>', "the stack (default: the folder's name)");
}

export function componentOption(): Option {
  return new Option('--component <address>', 'a component instance, such as \'component.app["eu"]\'');
}

export function limitOption(): Option {
  return new Option('--limit <number>', 'how many to list').argParser(positiveInteger).default(50);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}
