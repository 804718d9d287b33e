import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { addDeploymentCommands, addDriftCommands } from './deployments.js';
import { stackOption } from './options.js';
import { addReaderCommands } from './readers.js';

export function addStackCommands(program: Command, define: Define): void {
  const stack = program.command('stack').description('List stacks and change their settings');
  const load = (name: keyof typeof import('../commands/stack.js')) => async () =>
    (await import('../commands/stack.js'))[name];
  define(stack, 'list', 'List the stacks', load('listStacks'));
  define(stack, 'set', "Change a stack's settings, creating it if need be", load('setStack'))
    .addOption(stackOption())
    .addOption(new Option('--engine <name>', 'the engine to run on').choices(['terraform', 'opentofu', 'any']))
    .option('--project <name>', 'the project in the subject of identity tokens')
    .option('--pool <name>', 'the pool of workers')
    .option('--apply-pool <name>', 'another pool for applies; "" for none')
    .option('--component-in-subject', 'name the component in the subject of identity tokens')
    .option('--no-component-in-subject', 'leave it out')
    .option('--separate-approver', 'require an approver other than the author')
    .option('--no-separate-approver', 'let authors and rules approve')
    .option('--drift-every <interval>', 'check for drift this often, such as 30m, 6h or 1d; "off" for never');
  addReaderCommands(stack, define, 'upstream', "another's published outputs");
  addDeploymentCommands(program, define);
  addDriftCommands(program, define);
}
