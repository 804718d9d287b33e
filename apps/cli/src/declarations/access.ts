import { type Command, Option } from '@commander-js/extra-typings';
import { type Define, lazy } from './define.js';
import { componentOption, inDeployment, limitOption, positiveInteger, repeated, wholeNumber } from './options.js';

export function addAccessCommands(program: Command, define: Define): void {
  addLoginCommands(program, define);
  addTokenCommands(program, define);
  define(program, 'audit', 'List the audit log, newest first')
    .flags((command) =>
      command
        .option('--stack <name>', 'only the events of this stack')
        .option('--actor <name>', 'only what this caller did, such as token:ci')
        .option('--action <name>', 'only this action, such as run.approved')
        .option('--since <time>', 'only from this ISO date or time on')
        .option('--before <time>', 'only events before this ISO date or time')
        .addOption(limitOption()),
    )
    .handler(lazy(() => import('../commands/audit.js'))('listEvents'));
  define(program, 'trust', 'Print the code that gives a deployment a read and a write role')
    .choice('party', 'who is to trust stackd', ['aws', 'azure', 'gcp', 'kubernetes', 'vault'])
    .flags((command) =>
      inDeployment(command)
        .addOption(componentOption())
        .option('--audience <text>', "the identity_token's audience (default: the usual one for the party)")
        .option('--roles-only', 'leave out what all deployments share, if that is in place already')
        .addOption(
          new Option('--issuer-only', 'print only what all deployments share').conflicts([
            'rolesOnly',
            'deployment',
            'component',
          ]),
        ),
    )
    .handler(lazy(() => import('../commands/trust.js'))('printTrust'));
  addKeyCommands(program, define);
}

function addLoginCommands(program: Command, define: Define): void {
  const load = lazy(() => import('../commands/login.js'));
  define(program, 'login [url]', 'Sign in to a server (default: STACKD_URL)')
    .flags((command) =>
      command
        .option('--with-token', 'read an API token from a hidden prompt or standard input')
        .addOption(new Option('--device', 'use a browser on another machine').conflicts('withToken'))
        .option('--port <number>', 'where the browser is sent back to (default: any free port)', positiveInteger),
    )
    .handler(load('login'));
  define(program, 'logout [url]', 'Forget the login to a server').handler(load('logout'));
  define(program, 'whoami', 'Show who you are signed in as, and your roles').handler(load('whoami'));
}

function addTokenCommands(program: Command, define: Define): void {
  const load = lazy(() => import('../commands/token.js'));
  const token = program.command('token').description('Manage API tokens');
  define(token, 'list', 'List the API tokens').handler(load('listTokens'));
  define(token, 'create <name>', 'Create an API token and print it')
    .flags((command) =>
      command
        .addOption(
          new Option('--role <name>', 'what it may do')
            .choices(['read', 'plan', 'approve', 'admin'])
            .makeOptionMandatory(),
        )
        .option('--stack <name>', 'a stack that it is for; may be repeated', repeated)
        .addOption(new Option('--all-stacks', 'make it good for every stack').conflicts('stack'))
        .option('--deployment <name>', 'only this deployment of those stacks; may be repeated', repeated)
        .option('--read-secrets', 'let it read raw state and sensitive outputs')
        .option('--expires-in-days <number>', 'how long it lasts (default: 90)', positiveInteger),
    )
    .handler(load('createToken'));
  define(token, 'revoke <name>', 'End an API token at once').handler(load('revokeToken'));

  const workerToken = program.command('worker-token').description("Manage the tokens of pools' workers");
  define(workerToken, 'list', 'List the worker tokens').handler(load('listWorkerTokens'));
  define(workerToken, 'create <name>', 'Create a token for one pool and print it')
    .flags((command) =>
      command
        .requiredOption('--pool <name>', 'the pool whose jobs it may claim')
        .addOption(new Option('--only <operation>', 'claim only these jobs').choices(['plan', 'apply', 'speculative']))
        .option('--expires-in-days <number>', 'how long it lasts (default: for ever)', positiveInteger),
    )
    .handler(load('createWorkerToken'));
  define(workerToken, 'revoke <name>', 'End a worker token; running jobs finish').handler(load('revokeWorkerToken'));
}

function addKeyCommands(program: Command, define: Define): void {
  const keys = program.command('keys').description('Rotate the signing and encryption keys');
  const load = lazy(() => import('../commands/keys.js'));
  define(keys, 'list', 'Show the keys in use').handler(load('listKeys'));
  const rotate = keys.command('rotate').description('Replace a key');
  define(rotate, 'signing', 'Publish a new key for identity tokens, and sign with it later')
    .flags((command) =>
      command
        .option('--after-seconds <number>', 'how long it is published before it signs (default: 3600)', wholeNumber)
        .addOption(
          new Option('--revoke', 'after a leak: sign at once, and withdraw all others').conflicts('afterSeconds'),
        ),
    )
    .handler(load('rotateSigning'));
  define(rotate, 'encryption', "Encrypt all data anew, under the servers' first key").handler(load('rotateEncryption'));
  define(keys, 'reseal', 'Finish an encryption rotation that was interrupted').handler(load('reseal'));
}
