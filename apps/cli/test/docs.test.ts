import type { Command, Option } from '@commander-js/extra-typings';
import { expect, it } from 'vitest';
import { buildProgram } from '../src/program.js';
import { Terminal } from '../src/terminal/terminal.js';

const INTRODUCTION = `# Command reference

Written from the program's own help by \`npx vitest run apps/cli/test/docs.test.ts --update\`.
[The \`stackd\` command](cli.md) explains approvals, exit statuses and \`--json\`, which every client command takes.
`;

const flagLine = ({ flags, description, argChoices, defaultValue }: Option) =>
  `- \`${flags}\`: ${description}${argChoices ? `: ${argChoices.join(', ')}` : ''}${defaultValue ? ` (default: ${defaultValue})` : ''}`;

function notesAfterHelp(command: Command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.slice(command.helpInformation().length).trim();
}

function sections(command: Command, path: string[]): string[] {
  const names = [...path, command.name()];
  if (command.commands.length > 0) return command.commands.flatMap((each) => sections(each, names));
  const args = command.registeredArguments.map((each) => (each.required ? `<${each.name()}>` : `[${each.name()}]`));
  const flags = command.options.filter(({ long }) => long !== '--json').map(flagLine);
  const notes = notesAfterHelp(command);
  const parts = [
    `## \`${[...names, ...args].join(' ')}\``,
    `${command.description()}.`,
    flags.join('\n'),
    notes && `\`\`\`text\n${notes}\n\`\`\``,
  ];
  return [`${parts.filter(Boolean).join('\n\n')}\n`];
}

it('keeps the command reference equal to the program', async () => {
  const page = [INTRODUCTION, ...sections(buildProgram(new Terminal(process, false)), [])].join('\n');
  await expect(page).toMatchFileSnapshot('../../../docs/commands.md');
});
