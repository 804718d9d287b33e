import { Command, InvalidArgumentError, Option } from 'commander';
import { addDaemonCommands } from './daemon/commands.js';
import type { Terminal } from './terminal/terminal.js';

/** Gets the command's arguments and flags in one object, by name. */
type Handler = (terminal: Terminal, options: never) => Promise<void> | void;
type Define = (parent: Command, usage: string, description: string, load: () => Promise<Handler>) => Command;

/** Declares every command. Each is loaded only when it runs, which keeps `--help` instant. */
export function buildProgram(terminal: Terminal): Command {
  const program = new Command('stackd')
    .description('Runs Terraform Stacks on Terraform or OpenTofu.')
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.host.stdout.write(text),
      writeErr: (text) => terminal.host.stderr.write(text),
      outputError: (text) => terminal.complain(text),
    });
  const define: Define = (parent, usage, description, load) => {
    const command = parent.command(usage).description(description).option('--json', 'print one JSON document');
    return command.action(async () => {
      const named = command.registeredArguments.map(
        (each, index) => [each.name(), command.processedArgs[index]] as const,
      );
      const handler = await load();
      await handler(terminal, { ...command.opts<object>(), ...Object.fromEntries(named) } as never);
    });
  };

  addFolderCommands(program.commandsGroup('Work on the stack in a folder:'), define);
  program.commandsGroup('Inspect and manage:');
  addRunCommands(program.command('run').description('List, follow, approve and cancel runs'), define);
  addStateCommands(program.command('state').description('Read and restore the states of components'), define);
  addStackCommands(program.command('stack').description('List stacks and change their settings'), define);
  addVarsetCommands(program.command('varset').description('Manage the variable sets of store blocks'), define);
  define(program, 'workers', 'List the workers', async () => (await import('./commands/workers.js')).listWorkers);
  addDaemonCommands(program.commandsGroup('Run the daemon:'));
  return program.commandsGroup('Help:').helpCommand('help [command]', 'Show the help of a command');
}

function addFolderCommands(program: Command, define: Define): void {
  define(program, 'validate [dir]', 'Check the files, with no daemon', async () => {
    return (await import('./commands/validate.js')).validate;
  });
  for (const [operation, description] of [
    ['plan', 'Show what an apply would change'],
    ['apply', 'Plan, ask for approval, and apply'],
    ['destroy', 'Destroy everything in the deployments'],
  ] as const) {
    const command = define(program, `${operation} [dir]`, description, async () => {
      return (await import('./commands/deploy.js')).deploy(operation);
    })
      .addOption(stackOption())
      .option('--deployment <name>', 'only this deployment; may be repeated (default: all)', collect)
      .option('--detailed-exitcode', 'exit with 2 if there are changes');
    if (operation !== 'plan') command.option('--auto-approve', 'approve every round in advance');
  }
  inDeployment(
    define(program, 'output [name]', "Show a deployment's outputs", async () => {
      return (await import('./commands/output.js')).output;
    }),
  ).addOption(new Option('--raw', 'print a string, number or bool as it is').conflicts('json'));
  define(program, 'lock [dir]', 'Write .terraform.lock.hcl', async () => (await import('./commands/lock.js')).lock)
    .addOption(new Option('--engine <name>', 'the engine whose registry is meant').choices(['terraform', 'opentofu']))
    .addOption(
      new Option('--provider-mirror <dir>', 'read this mirror, not the registries').env('STACKD_PROVIDER_MIRROR'),
    )
    .option('--platform <os_arch>', 'a platform of the workers; may be repeated (default: this one)', collect)
    .option('--upgrade', 'pick the newest versions, whatever is locked');
}

function addRunCommands(run: Command, define: Define): void {
  const load = (name: keyof typeof import('./commands/run.js')) => async () =>
    (await import('./commands/run.js'))[name];
  define(run, 'list', "List a stack's runs, newest first", load('listRuns'))
    .addOption(stackOption())
    .option('--deployment <name>', 'only the runs of this deployment')
    .addOption(limitOption());
  define(run, 'show <id>', 'Show a run and its latest plan', load('showRun'));
  define(run, 'follow <id>', 'Follow a run to its end', load('followRun'));
  for (const [verb, handler, description] of [
    ['approve', 'approveRun', 'Approve the plan that waits'],
    ['discard', 'discardRun', 'Discard the plan that waits'],
  ] as const) {
    define(run, `${verb} <id>`, description, load(handler))
      .option('--round <number>', 'refuse if another round waits', positiveInteger)
      .option('--comment <text>', 'say why');
  }
  define(run, 'cancel <id>', 'Interrupt a run, keeping its state', load('cancelRun'))
    .option('--force', 'kill the engines, which may leave resources unrecorded')
    .option('--comment <text>', 'say why');
  define(run, 'logs <id>', "Print the engine's logs", load('printLogs')).addOption(componentOption());
}

function addStateCommands(state: Command, define: Define): void {
  const load = (name: keyof typeof import('./commands/state.js')) => async () =>
    (await import('./commands/state.js'))[name];
  inDeployment(define(state, 'pull', 'Print a plain Terraform state file', load('pullState')))
    .addOption(componentOption())
    .option('--version <id>', 'a version other than the newest');
  inDeployment(define(state, 'versions', 'List state versions, newest first', load('listVersions')))
    .addOption(componentOption())
    .addOption(limitOption());
  inDeployment(define(state, 'restore <id>', 'Make a copy of a version the newest', load('restoreVersion')));
}

function addStackCommands(stack: Command, define: Define): void {
  const load = (name: keyof typeof import('./commands/stack.js')) => async () =>
    (await import('./commands/stack.js'))[name];
  define(stack, 'list', 'List the stacks', load('listStacks'));
  define(stack, 'set', "Change a stack's settings, creating it if need be", load('setStack'))
    .addOption(stackOption())
    .addOption(new Option('--engine <name>', 'the engine to run on').choices(['terraform', 'opentofu', 'any']))
    .option('--project <name>', 'the project in the subject of identity tokens')
    .option('--pool <name>', 'the pool of workers')
    .option('--apply-pool <name>', 'another pool for applies; "" for none');
}

function addVarsetCommands(varset: Command, define: Define): void {
  const load = (name: keyof typeof import('./commands/varset.js')) => async () =>
    (await import('./commands/varset.js'))[name];
  const category = (): Option =>
    new Option('--category <name>', 'the kind of variable').choices(['terraform', 'env']).default('terraform');
  define(varset, 'list', 'List the sets and their keys', load('listSets'));
  define(varset, 'create <name>', 'Create an empty set', load('createSet')).option(
    '--id <id>',
    'the id that store blocks already name',
  );
  define(varset, 'set <set> <key>', 'Set a variable from standard input or a hidden prompt', load('setVariable'))
    .addOption(category())
    .option('--hcl', 'read the value as an HCL constant, such as a list');
  define(varset, 'unset <set> <key>', 'Remove a variable', load('unsetVariable')).addOption(category());
  define(varset, 'delete <set>', 'Delete a set and its variables', load('deleteSet'));
}

function inDeployment(command: Command): Command {
  return command.addOption(stackOption()).option('--deployment <name>', 'the deployment (default: the only one)');
}

function stackOption(): Option {
  return new Option('--stack <name>', "the stack (default: the folder's name)");
}

function componentOption(): Option {
  return new Option('--component <address>', 'a component instance, such as \'component.app["eu"]\'');
}

function limitOption(): Option {
  return new Option('--limit <number>', 'how many to list').argParser(positiveInteger).default(50);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}
