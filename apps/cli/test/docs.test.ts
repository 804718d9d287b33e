import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { expect, it } from 'vitest';
import { addDaemonCommands } from '../src/daemon/commands.js';
import { buildProgram } from '../src/program.js';
import { Terminal } from '../src/terminal/terminal.js';

const page = readFileSync(new URL('../../../docs/cli.md', import.meta.url), 'utf8');
const daemon = new Command();
addDaemonCommands(daemon);
const daemonNames = daemon.commands.map((command) => command.name());

function rowsUnder(heading: string) {
  const section = page.split('\n## ').find((text) => text.startsWith(heading))!;
  const rows = section.split('\n').filter((line) => line.startsWith('| `'));
  return rows.map((row) => row.split('|').map((cell) => cell.replaceAll('`', '').trim()));
}

function flagsByUsage(command: Command, path: string[]): [string, string[]][] {
  const names = [...path, command.name()];
  if (command.commands.length > 0) return command.commands.flatMap((each) => flagsByUsage(each, names));
  const args = command.registeredArguments.map((each) => (each.required ? `<${each.name()}>` : `[${each.name()}]`));
  return [[[...names, ...args].join(' '), command.options.map(({ long }) => long!).sort()]];
}

const declared = buildProgram(new Terminal(process, false))
  .commands.filter((command) => !daemonNames.includes(command.name()))
  .flatMap((command) => flagsByUsage(command, []));

it('lists exactly the commands, arguments and flags of the program', () => {
  const listed = rowsUnder('Commands').map(([, usage, flags]) => [usage, `${flags} --json`.trim().split(' ').sort()]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(declared));
});

it('explains exactly the flags of the program', () => {
  const explained = rowsUnder('Flags').map(([, flag]) => flag!.split(' ')[0]);
  expect(new Set([...explained, '--json'])).toEqual(new Set(declared.flatMap(([, flags]) => flags)));
});

it.each(daemonNames)('names stackd %s', (name) => expect(page).toContain(`\`stackd ${name}\``));
