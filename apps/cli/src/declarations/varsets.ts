import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { collect } from './options.js';
import { addReaderCommands } from './readers.js';

export function addVarsetCommands(program: Command, define: Define): void {
  const varset = program.command('varset').description('Manage the variable sets of store blocks');
  const load = (name: keyof typeof import('../commands/varset.js')) => async () =>
    (await import('../commands/varset.js'))[name];
  const category = (): Option =>
    new Option('--category <name>', 'the kind of variable').choices(['terraform', 'env']).default('terraform');
  define(varset, 'list', 'List the sets and their keys', load('listSets'));
  define(varset, 'create <name>', 'Create an empty set', load('createSet'))
    .option('--id <id>', 'the id that store blocks already name')
    .option('--reader <stack>', 'a stack that may read it, or "*" for all; may be repeated', collect);
  define(varset, 'set <set> <key>', 'Set a variable from standard input or a hidden prompt', load('setVariable'))
    .addOption(category())
    .option('--hcl', 'read the value as an HCL constant, such as a list')
    .option('--for-apply', 'set the value that applies get instead, and no plan does');
  define(varset, 'unset <set> <key>', 'Remove a variable', load('unsetVariable'))
    .addOption(category())
    .option('--for-apply', 'remove only the value for applies');
  addReaderCommands(varset, define, 'set', 'a set');
  define(varset, 'delete <set>', 'Delete a set and its variables', load('deleteSet'));
}
