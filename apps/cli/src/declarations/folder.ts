import { type Command, Option } from '@commander-js/extra-typings';
import { type Define, lazy } from './define.js';
import { inComponents, inDeployment, repeated } from './options.js';

const ENGINES = ['terraform', 'opentofu'] as const;

export function addFolderCommands(program: Command, define: Define): void {
  define(program, 'init [dir]', 'Write a small stack to start from').handler(
    lazy(() => import('../commands/init.js'))('init'),
  );
  define(program, 'validate [dir]', 'Check the files, with no daemon')
    .flags((command) =>
      command.addOption(
        new Option('--engine <name>', 'read modules as this engine does (default: either)').choices(ENGINES),
      ),
    )
    .handler(lazy(() => import('../commands/validate.js'))('validate'));
  define(program, 'fmt [dir]', 'Format the stack files in a folder and below it, with no daemon')
    .flags((command) => command.option('--check', 'change nothing, and exit with 1 if a file is not formatted'))
    .handler(lazy(() => import('../commands/fmt.js'))('fmt'));
  addDeployCommands(program, define);
  define(program, 'output [name]', "Show a deployment's outputs")
    .flags((command) =>
      inDeployment(command).addOption(new Option('--raw', 'print a string, number or bool as it is').conflicts('json')),
    )
    .handler(lazy(() => import('../commands/output.js'))('output'));
  define(program, 'lock [dir]', 'Write .terraform.lock.hcl')
    .flags((command) =>
      command
        .addOption(
          new Option(
            '--engine <name>',
            "whose registry is meant (default: the lock file's; else terraform, if on PATH)",
          ).choices(ENGINES),
        )
        .addOption(
          new Option('--provider-mirror <dir>', 'read this mirror, not the registries').env('STACKD_PROVIDER_MIRROR'),
        )
        .option(
          '--platform <os_arch>',
          'a platform whose package to hash; may be repeated (default: this one)',
          repeated,
        )
        .option('--upgrade', 'pick the newest versions, whatever is locked')
        .addOption(
          new Option('--registry-credentials-file <file>', 'for private providers and modules, as JSON by host').env(
            'STACKD_REGISTRY_CREDENTIALS_FILE',
          ),
        )
        .addOption(
          new Option('--default-registry <name>', "for module addresses with no host (default: the engine's)").env(
            'STACKD_DEFAULT_REGISTRY',
          ),
        ),
    )
    .handler(lazy(() => import('../commands/lock.js'))('lock'));
  define(program, 'graph [dir]', 'Draw how the components depend on each other, with no daemon')
    .flags((command) =>
      command.addOption(new Option('--format <name>', 'the language').choices(['mermaid', 'dot']).default('mermaid')),
    )
    .handler(lazy(() => import('../commands/graph.js'))('graph'));
}

function addDeployCommands(program: Command, define: Define): void {
  const load = lazy(() => import('../commands/deploy.js'));
  const detailedExitcode = new Option('--detailed-exitcode', 'exit with 2 if there are changes');
  const autoApprove = new Option('--auto-approve', 'approve every round in advance');
  const replace = new Option(
    '--replace <address>',
    'replace a resource, such as component.app.aws_instance.web; may be repeated',
  ).argParser(repeated);
  const refreshOnly = new Option(
    '--refresh-only',
    'only bring states and outputs up to date with what exists',
  ).conflicts('replace');
  const changedOnly = new Option('--changed-only', 'plan only the components whose code or inputs changed').conflicts(
    'refreshOnly',
  );
  const markdown = new Option('--markdown', 'print the plans as Markdown, and progress to standard error').conflicts(
    'json',
  );
  const configuration = new Option('--configuration <id>', 'use this earlier upload instead of the folder');
  const planJson = new Option('--plan-json <dir>', "write each component's plan there, as show -json gives it");
  const debug = new Option('--debug', 'keep the logs of the engine and the providers, for "stackd run logs --debug"');
  define(program, 'plan [dir]', 'Show what an apply would change')
    .flags((command) =>
      inComponents(command)
        .addOption(configuration)
        .addOption(detailedExitcode)
        .addOption(replace)
        .addOption(refreshOnly)
        .addOption(changedOnly)
        .addOption(markdown)
        .addOption(planJson)
        .addOption(debug),
    )
    .handler(load('plan'));
  define(program, 'apply [dir]', 'Plan, ask for approval, and apply')
    .flags((command) =>
      inComponents(command)
        .addOption(configuration)
        .addOption(detailedExitcode)
        .addOption(autoApprove)
        .addOption(replace)
        .addOption(refreshOnly)
        .addOption(changedOnly)
        .addOption(debug),
    )
    .handler(load('apply'));
  define(program, 'destroy [dir]', 'Destroy the deployments, or some of their components')
    .flags((command) =>
      inComponents(command)
        .addOption(configuration)
        .addOption(detailedExitcode)
        .addOption(autoApprove)
        .addOption(debug),
    )
    .handler(load('destroy'));
  define(program, 'rollback', 'Go back to the configuration that was applied before the current one')
    .flags((command) => inDeployment(command).addOption(autoApprove))
    .handler(lazy(() => import('../commands/restart.js'))('rollback'));
}
