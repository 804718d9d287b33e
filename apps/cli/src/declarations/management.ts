import { type Command, Option } from '@commander-js/extra-typings';
import { type Define, lazy } from './define.js';
import {
  componentOption,
  inDeployment,
  inDeployments,
  inStack,
  limitOption,
  positiveInteger,
  repeated,
} from './options.js';
import { addPolicyCommands } from './policy.js';

export function addManagementCommands(program: Command, define: Define): void {
  addRunCommands(program, define);
  addConfigurationCommands(program, define);
  addStateCommands(program, define);
  addStackCommands(program, define);
  addDeploymentCommands(program, define);
  addDriftCommands(program, define);
  addVarsetCommands(program, define);
  addPolicyCommands(program, define);
  define(program, 'workers', 'List the workers').handler(lazy(() => import('../commands/workers.js'))('listWorkers'));
}

function addRunCommands(program: Command, define: Define): void {
  const run = program.command('run').description('List, follow, approve, cancel and retry runs');
  const load = lazy(() => import('../commands/run.js'));
  define(run, 'list', "List a stack's runs, newest first")
    .flags((command) =>
      inStack(command)
        .option('--deployment <name>', 'only the runs of this deployment')
        .addOption(new Option('--all-stacks', 'the runs of every stack').conflicts('stack'))
        .option('--status <status>', 'only runs with this status, such as awaiting_approval')
        .option('--drift-checks', 'list drift checks too')
        .addOption(limitOption()),
    )
    .handler(load('listRuns'));
  define(run, 'show <id>', 'Show a run and its latest plan').handler(load('showRun'));
  define(run, 'follow <id>', 'Follow a run to its end').handler(load('followRun'));
  const round = new Option('--round <number>', 'refuse if another round waits').argParser(positiveInteger);
  const comment = new Option('--comment <text>', 'say why');
  define(run, 'approve <id>', 'Approve the plan that waits')
    .flags((command) => command.addOption(round).addOption(comment))
    .handler(load('approveRun'));
  define(run, 'override <id>', "Lift a policy's denial of the plan that waits")
    .flags((command) => command.addOption(round).requiredOption('--reason <text>', 'why, for the audit log'))
    .handler(lazy(() => import('../commands/policy.js'))('overridePolicy'));
  define(run, 'discard <id>', 'Discard the plan that waits')
    .flags((command) => command.addOption(round).addOption(comment))
    .handler(load('discardRun'));
  define(run, 'cancel <id>', 'Interrupt a run, keeping its state')
    .flags((command) =>
      command.option('--force', 'kill the engines, which may leave resources unrecorded').addOption(comment),
    )
    .handler(load('cancelRun'));
  define(run, 'retry <id>', 'Start a failed, cancelled, discarded or stale run again')
    .flags((command) => command.option('--auto-approve', 'approve every round in advance'))
    .handler(lazy(() => import('../commands/restart.js'))('retryRun'));
  define(run, 'logs <id>', "Print the engine's logs")
    .flags((command) =>
      command.addOption(componentOption()).option('--debug', 'the debug logs of a run that was started with --debug'),
    )
    .handler(load('printLogs'));
}

function addConfigurationCommands(program: Command, define: Define): void {
  const configuration = program.command('configuration').description("Read the code in a stack's uploads");
  const load = lazy(() => import('../commands/configuration.js'));
  define(configuration, 'list', "List a stack's configurations, newest first")
    .flags((command) => inStack(command).addOption(limitOption()))
    .handler(load('listConfigurations'));
  define(configuration, 'diff <id>', "Compare a configuration, or a run's, with the last applied")
    .flags(inDeployment)
    .handler(load('diffConfiguration'));
  define(configuration, 'download <id>', "Save a configuration, or a run's, as a .tar.gz")
    .flags((command) =>
      inStack(command)
        .option('--source <id>', 'one of its remote sources instead')
        .option('--output <file>', 'the new file (default: ID.tar.gz)'),
    )
    .handler(load('downloadConfiguration'));
}

function addStateCommands(program: Command, define: Define): void {
  const state = program.command('state').description('Read, adopt and restore the states of components');
  const load = lazy(() => import('../commands/state.js'));
  define(state, 'list', 'List the resources of all components, with their ids')
    .flags((command) => inDeployment(command).addOption(componentOption()))
    .handler(load('listResources'));
  define(state, 'pull', 'Print a plain Terraform state file')
    .flags((command) =>
      inDeployment(command).addOption(componentOption()).option('--version <id>', 'a version other than the newest'),
    )
    .handler(load('pullState'));
  define(state, 'push <file> [dir]', 'Adopt a plain Terraform state file; "-" reads standard input')
    .flags((command) =>
      inDeployment(command)
        .addOption(componentOption().makeOptionMandatory())
        .option('--module <address>', "only this child module's part, such as module.network")
        .option('--force', 'replace a state that is newer or of another lineage'),
    )
    .handler(lazy(() => import('../commands/state-push.js'))('pushState'));
  define(state, 'versions', 'List state versions, newest first')
    .flags((command) => inDeployment(command).addOption(componentOption()).addOption(limitOption()))
    .handler(load('listVersions'));
  define(state, 'restore <id>', 'Make a copy of a version the newest')
    .flags(inDeployment)
    .handler(load('restoreVersion'));
}

function addStackCommands(program: Command, define: Define): void {
  const stack = program.command('stack').description('List, change and delete stacks');
  const load = lazy(() => import('../commands/stack.js'));
  define(stack, 'list', 'List the stacks').handler(load('listStacks'));
  define(stack, 'set', "Change a stack's settings, creating it if need be")
    .flags((command) =>
      inStack(command)
        .addOption(new Option('--engine <name>', 'the engine to run on').choices(['terraform', 'opentofu', 'any']))
        .option('--project <name>', 'the project in the subject of identity tokens')
        .option('--pool <name>', 'the pool of workers')
        .option('--apply-pool <name>', 'another pool for applies; "" for none')
        .option('--component-in-subject', 'name the component in the subject of identity tokens')
        .option('--no-component-in-subject', 'leave it out')
        .option('--separate-approver', 'require an approver other than the author')
        .option('--no-separate-approver', 'let authors and rules approve')
        .option('--changed-only', 'let the runs that git starts plan only what changed')
        .option('--no-changed-only', 'let them plan everything')
        .option('--forget-repository', 'let the next upload say where its files are kept')
        .option('--reuse-name', 'create it although a deleted stack had this name')
        .option('--drift-every <interval>', 'check for drift this often, such as 30m, 6h or 1d; "off" for never'),
    )
    .handler(load('setStack'));
  define(stack, 'delete', 'Delete a stack that has no resources, with all its history')
    .flags((command) => command.requiredOption('--stack <name>', 'the stack'))
    .handler(load('deleteStack'));
  const loadReaders = lazy(() => import('../commands/readers.js'));
  define(
    stack,
    'grant <upstream> <reader>',
    'Let a stack, STACK/DEPLOYMENT, or "*" for all, read published outputs',
  ).handler(loadReaders('grantOutputs'));
  define(stack, 'revoke <upstream> <reader>', 'Take such a grant back').handler(loadReaders('revokeOutputs'));
}

function addDeploymentCommands(program: Command, define: Define): void {
  const deployment = program
    .command('deployment')
    .description('List, set up, lock, unlock, resume, rename and delete deployments');
  const load = lazy(() => import('../commands/deployment.js'));
  define(deployment, 'list', "List a stack's deployments, with their drift, locks and holds")
    .flags(inStack)
    .handler(load('listDeployments'));
  define(deployment, 'set', "Change a deployment's settings, also before its first run")
    .flags((command) =>
      inDeployment(command)
        .option('--concurrency <number>', 'how many of its jobs may run at a time; "off" for no limit', (text) =>
          text === 'off' ? text : positiveInteger(text),
        )
        .option('--pool <name>', `the pool of workers, in place of the stack's pools; "" for those`)
        .option('--apply-pool <name>', 'another pool for its applies; "" for none'),
    )
    .handler(load('setDeployment'));
  define(deployment, 'lock', 'Stop every change of state; plans go on')
    .flags((command) => inDeployment(command).requiredOption('--reason <text>', 'shown to whoever is stopped'))
    .handler(load('lockDeployment'));
  define(deployment, 'unlock', 'Lift the lock').flags(inDeployment).handler(load('unlockDeployment'));
  define(deployment, 'resume', 'End a hold, once what was at risk is imported or deleted')
    .flags((command) => inDeployment(command).requiredOption('--reason <text>', 'what became of it, for the audit log'))
    .handler(load('resumeDeployment'));
  define(deployment, 'rename <name>', 'Give a deployment a new name, with its states, runs and settings')
    .flags((command) => inDeployment(command).option('--force', 'even if roles for the new name then cover it'))
    .handler(load('renameDeployment'));
  define(deployment, 'delete', 'Delete a deployment that has no resources, with its runs and states')
    .flags((command) => inStack(command).requiredOption('--deployment <name>', 'the deployment'))
    .handler(load('deleteDeployment'));
}

function addDriftCommands(program: Command, define: Define): void {
  const drift = program.command('drift').description('Find what was changed outside stackd');
  const load = lazy(() => import('../commands/drift.js'));
  const detailedExitcode = new Option('--detailed-exitcode', 'exit with 2 if there is drift');
  define(drift, 'check', 'Check now, on the last applied configuration')
    .flags((command) => inDeployments(command).addOption(detailedExitcode))
    .handler(load('checkDrift'));
  define(drift, 'show', 'Show what the last checks found')
    .flags((command) => inDeployments(command).addOption(detailedExitcode))
    .handler(load('showDrift'));
}

function addVarsetCommands(program: Command, define: Define): void {
  const varset = program.command('varset').description('Manage the variable sets of store blocks');
  const load = lazy(() => import('../commands/varset.js'));
  const category = new Option('--category <name>', 'the kind of variable')
    .choices(['terraform', 'env'])
    .default('terraform');
  define(varset, 'list', 'List the sets and their keys').handler(load('listSets'));
  define(varset, 'create <name>', 'Create an empty set')
    .flags((command) =>
      command
        .option('--id <id>', 'the id that store blocks already name')
        .option(
          '--reader <stack>',
          'who may read it: a stack, STACK/DEPLOYMENT, or "*" for all; may be repeated',
          repeated,
        ),
    )
    .handler(load('createSet'));
  define(varset, 'set <set> <key>', 'Set a variable from standard input or a hidden prompt')
    .flags((command) =>
      command
        .addOption(category)
        .option('--hcl', 'read the value as an HCL constant, such as a list')
        .option('--for-apply', 'set the value that applies get instead, and no plan does'),
    )
    .handler(load('setVariable'));
  define(varset, 'unset <set> <key>', 'Remove a variable')
    .flags((command) => command.addOption(category).option('--for-apply', 'remove only the value for applies'))
    .handler(load('unsetVariable'));
  const loadReaders = lazy(() => import('../commands/readers.js'));
  define(varset, 'grant <set> <reader>', 'Let a stack, STACK/DEPLOYMENT, or "*" for all, read a set').handler(
    loadReaders('grantSet'),
  );
  define(varset, 'revoke <set> <reader>', 'Take such a grant back').handler(loadReaders('revokeSet'));
  define(varset, 'delete <set>', 'Delete a set and its variables').handler(load('deleteSet'));
}
