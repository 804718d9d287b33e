import { Command } from '@commander-js/extra-typings';
import { MANIFEST } from '#manifest';
import { addAccessCommands } from './declarations/access.js';
import { addDaemonCommands } from './declarations/daemon.js';
import { type Define, definer } from './declarations/define.js';
import { addFolderCommands } from './declarations/folder.js';
import { addIntegrationCommands } from './declarations/integrations.js';
import { addManagementCommands } from './declarations/management.js';
import type { Terminal } from './terminal/terminal.js';

const GROUPS = {
  'Work on the stack in a folder:': addFolderCommands,
  'Inspect and manage:': addManagementCommands,
  'Connect other systems:': addIntegrationCommands,
  'Access and identity:': addAccessCommands,
  'Run the daemon:': addDaemonCommands,
  'Help:': addCompletionCommand,
};

export function buildProgram(terminal: Terminal): Command {
  const program = new Command('stackd')
    .description('Runs Terraform Stacks on Terraform or OpenTofu.')
    .version(`stackd ${MANIFEST.version}`, '--version', 'print the version')
    // `state pull` has a --version of its own.
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.host.stdout.write(text),
      writeErr: (text) => terminal.host.stderr.write(text),
      outputError: (text) => terminal.printUsageError(text),
    });
  const define = definer(terminal);
  for (const [heading, addCommands] of Object.entries(GROUPS)) addCommands(program.commandsGroup(heading), define);
  return program.helpCommand('help [command]', 'Show the help of a command');
}

function addCompletionCommand(program: Command, define: Define): void {
  define(program, 'completion', "Print a shell's completion script")
    .choice('shell', 'the shell', ['bash', 'zsh', 'fish'])
    .handler(async () => (await import('./commands/completion.js')).completionOf(program));
}
