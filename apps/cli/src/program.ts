import { Command } from 'commander';
import { addDaemonCommands } from './daemon/commands.js';
import { addAccessCommands } from './declarations/access.js';
import { addCompletionCommand, addGraphCommand, addInitCommand } from './declarations/authoring.js';
import { addConfigurationCommands } from './declarations/configurations.js';
import { definer } from './declarations/define.js';
import { addFolderCommands } from './declarations/folder.js';
import { addIdentityCommands } from './declarations/identity.js';
import { addGitCommands, addWebhookCommands } from './declarations/integrations.js';
import { addRunCommands } from './declarations/runs.js';
import { addStackCommands } from './declarations/stacks.js';
import { addStateCommands } from './declarations/state.js';
import { addVarsetCommands } from './declarations/varsets.js';
import { addWorkerCommands } from './declarations/workers.js';
import type { Terminal } from './terminal/terminal.js';

const GROUPS = {
  'Work on the stack in a folder:': [addInitCommand, addFolderCommands, addGraphCommand],
  'Inspect and manage:': [
    addRunCommands,
    addConfigurationCommands,
    addStateCommands,
    addStackCommands,
    addVarsetCommands,
    addWorkerCommands,
  ],
  'Connect other systems:': [addGitCommands, addWebhookCommands],
  'Access and identity:': [addAccessCommands, addIdentityCommands],
  'Run the daemon:': [addDaemonCommands],
  'Help:': [addCompletionCommand],
};

export function buildProgram(terminal: Terminal): Command {
  const program = new Command('stackd')
    .description('Runs Terraform Stacks on Terraform or OpenTofu.')
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.host.stdout.write(text),
      writeErr: (text) => terminal.host.stderr.write(text),
      outputError: (text) => terminal.complain(text),
    });
  const define = definer(terminal);
  for (const [heading, members] of Object.entries(GROUPS)) {
    for (const addCommands of members) addCommands(program.commandsGroup(heading), define);
  }
  return program.helpCommand('help [command]', 'Show the help of a command');
}
