import type { Command } from 'commander';
import type { Define } from './define.js';
import { componentOption, inDeployment, limitOption } from './options.js';

export function addStateCommands(program: Command, define: Define): void {
  const state = program.command('state').description('Read, adopt and restore the states of components');
  const load = (name: keyof typeof import('../commands/state.js')) => async () =>
    (await import('../commands/state.js'))[name];
  inDeployment(define(state, 'pull', 'Print a plain Terraform state file', load('pullState')))
    .addOption(componentOption())
    .option('--version <id>', 'a version other than the newest');
  inDeployment(
    define(state, 'push <file> [dir]', 'Adopt a plain Terraform state file; "-" reads standard input', async () => {
      return (await import('../commands/state-push.js')).pushState;
    }),
  )
    .addOption(componentOption().makeOptionMandatory())
    .option('--module <address>', "only this child module's part, such as module.network")
    .option('--force', 'replace a state that is newer or of another lineage');
  inDeployment(define(state, 'versions', 'List state versions, newest first', load('listVersions')))
    .addOption(componentOption())
    .addOption(limitOption());
  inDeployment(define(state, 'restore <id>', 'Make a copy of a version the newest', load('restoreVersion')));
}
