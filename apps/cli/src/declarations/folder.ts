import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { collect, inDeployment, stackOption } from './options.js';

export function addFolderCommands(program: Command, define: Define): void {
  define(program, 'validate [dir]', 'Check the files, with no daemon', async () => {
    return (await import('../commands/validate.js')).validate;
  }).addOption(
    new Option('--engine <name>', 'read modules as this engine does (default: either)').choices([
      'terraform',
      'opentofu',
    ]),
  );
  for (const [operation, description] of [
    ['plan', 'Show what an apply would change'],
    ['apply', 'Plan, ask for approval, and apply'],
    ['destroy', 'Destroy everything in the deployments'],
  ] as const) {
    const command = define(program, `${operation} [dir]`, description, async () => {
      return (await import('../commands/deploy.js')).deploy(operation);
    })
      .addOption(stackOption())
      .option('--deployment <name>', 'only this deployment; may be repeated (default: all)', collect)
      .option('--detailed-exitcode', 'exit with 2 if there are changes');
    if (operation !== 'plan') command.option('--auto-approve', 'approve every round in advance');
    if (operation !== 'destroy') {
      command
        .option(
          '--replace <address>',
          'replace a resource, such as component.app.aws_instance.web; may be repeated',
          collect,
        )
        .addOption(
          new Option('--refresh-only', 'only bring states and outputs up to date with what exists').conflicts(
            'replace',
          ),
        );
    }
    if (operation === 'plan')
      command.addOption(
        new Option('--markdown', 'print the plans as Markdown, and progress to standard error').conflicts('json'),
      );
  }
  inDeployment(
    define(program, 'output [name]', "Show a deployment's outputs", async () => {
      return (await import('../commands/output.js')).output;
    }),
  ).addOption(new Option('--raw', 'print a string, number or bool as it is').conflicts('json'));
  define(program, 'lock [dir]', 'Write .terraform.lock.hcl', async () => (await import('../commands/lock.js')).lock)
    .addOption(new Option('--engine <name>', 'the engine whose registry is meant').choices(['terraform', 'opentofu']))
    .addOption(
      new Option('--provider-mirror <dir>', 'read this mirror, not the registries').env('STACKD_PROVIDER_MIRROR'),
    )
    .option('--platform <os_arch>', 'a platform of the workers; may be repeated (default: this one)', collect)
    .option('--upgrade', 'pick the newest versions, whatever is locked');
}
