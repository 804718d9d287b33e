import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { collect, limitOption, positiveInteger } from './options.js';

export function addAccessCommands(program: Command, define: Define): void {
  addLoginCommands(program, define);
  addTokenCommands(program, define);
  define(
    program,
    'audit',
    'List the audit log, newest first',
    async () => (await import('../commands/audit.js')).listEvents,
  )
    .option('--stack <name>', 'only the events of this stack')
    .option('--actor <name>', 'only what this caller did, such as token:ci')
    .option('--action <name>', 'only this action, such as run.approved')
    .option('--since <time>', 'only from this ISO date or time on')
    .addOption(limitOption());
}

function addLoginCommands(program: Command, define: Define): void {
  const load = (name: keyof typeof import('../commands/login.js')) => async () =>
    (await import('../commands/login.js'))[name];
  define(program, 'login [url]', 'Sign in to a server (default: STACKD_URL)', load('login'))
    .option('--with-token', 'read an API token from a hidden prompt or standard input')
    .addOption(new Option('--device', 'use a browser on another machine').conflicts('withToken'))
    .option('--port <number>', 'where the browser is sent back to (default: any free port)', positiveInteger);
  define(program, 'logout [url]', 'Forget the login to a server', load('logout'));
  define(program, 'whoami', 'Show who you are signed in as, and your roles', load('whoami'));
}

function addTokenCommands(program: Command, define: Define): void {
  const load = (name: keyof typeof import('../commands/token.js')) => async () =>
    (await import('../commands/token.js'))[name];
  const token = program.command('token').description('Manage API tokens');
  define(token, 'list', 'List the API tokens', load('listTokens'));
  define(token, 'create <name>', 'Create an API token and print it', load('createToken'))
    .addOption(
      new Option('--role <name>', 'what it may do').choices(['read', 'plan', 'approve', 'admin']).makeOptionMandatory(),
    )
    .option('--stack <name>', 'a stack that it is for; may be repeated', collect)
    .addOption(new Option('--all-stacks', 'make it good for every stack').conflicts('stack'))
    .option('--read-secrets', 'let it read raw state and sensitive outputs')
    .option('--expires-in-days <number>', 'how long it lasts (default: 90)', positiveInteger);
  define(token, 'revoke <name>', 'End an API token at once', load('revokeToken'));

  const workerToken = program.command('worker-token').description("Manage the tokens of pools' workers");
  define(workerToken, 'list', 'List the worker tokens', load('listWorkerTokens'));
  define(workerToken, 'create <name>', 'Create a token for one pool and print it', load('createWorkerToken'))
    .requiredOption('--pool <name>', 'the pool whose jobs it may claim')
    .addOption(new Option('--only <operation>', 'claim only these jobs').choices(['plan', 'apply', 'speculative']))
    .option('--expires-in-days <number>', 'how long it lasts (default: for ever)', positiveInteger);
  define(workerToken, 'revoke <name>', 'End a worker token; running jobs finish', load('revokeWorkerToken'));
}
