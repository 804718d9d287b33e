import { type Command, Option } from '@commander-js/extra-typings';
import { type Define, lazy } from './define.js';
import { repeated } from './options.js';

export function addPolicyCommands(program: Command, define: Define): void {
  const policy = program.command('policy').description('Manage the Rego rules that every plan must pass');
  const load = lazy(() => import('../commands/policy.js'));
  define(policy, 'list', 'List the policies').handler(load('listPolicies'));
  define(policy, 'show <name>', 'Show a policy and its files').handler(load('showPolicy'));
  define(policy, 'set <name> <dir>', "Store a folder's Rego as a policy, or replace the one of that name")
    .flags((command) =>
      command
        .option('--stack <name>', 'a stack that it covers; may be repeated (default: as before, or all)', repeated)
        .addOption(new Option('--all-stacks', 'cover every stack').conflicts('stack'))
        .option('--namespace <package>', 'a package whose rules count; may be repeated (default: main)', repeated)
        .addOption(new Option('--all-namespaces', 'count the rules of every package').conflicts('namespace'))
        .option('--data <path>', 'the folder or file of JSON and YAML data (default: the same folder)'),
    )
    .handler(load('setPolicy'));
  define(policy, 'delete <name>', 'Delete a policy').handler(load('deletePolicy'));
}
