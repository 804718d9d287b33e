import type { Command } from 'commander';
import type { Define } from './define.js';
import { inDeployment, limitOption, stackOption } from './options.js';

export function addConfigurationCommands(program: Command, define: Define): void {
  const group = program.command('configuration').description("Read the code in a stack's uploads");
  const load = (name: keyof typeof import('../commands/configuration.js')) => async () =>
    (await import('../commands/configuration.js'))[name];
  define(group, 'list', "List a stack's configurations, newest first", load('listConfigurations'))
    .addOption(stackOption())
    .addOption(limitOption());
  inDeployment(
    define(group, 'diff <id>', "Compare a configuration, or a run's, with the last applied", load('diffConfiguration')),
  );
  define(group, 'download <id>', "Save a configuration, or a run's, as a .tar.gz", load('downloadConfiguration'))
    .addOption(stackOption())
    .option('--source <id>', 'one of its remote sources instead')
    .option('--output <file>', 'the new file (default: ID.tar.gz)');
}
