import { type Command, Option } from '@commander-js/extra-typings';
import { type Define, lazy } from './define.js';
import { inStack, limitOption, positiveInteger, repeated, sharedFlags } from './options.js';

const withGitSettings = sharedFlags((command) =>
  inStack(command)
    .option('--branch <name>', "the branch to apply (at first: the repository's default)")
    .option('--directory <path>', "the stack's folder in the repository (at first: its root)")
    .option('--auto-approve', 'approve the runs of each push in advance')
    .option('--no-auto-approve', 'leave approval to people and rules, as at first')
    .option('--pull-requests', 'plan pull requests, as at first')
    .option('--no-pull-requests', 'ignore them')
    .option('--allow-forks', 'plan pull requests from forks, which runs their code with the plan identity')
    .option('--no-allow-forks', 'refuse them, as at first'),
);

export function addIntegrationCommands(program: Command, define: Define): void {
  addGitCommands(program, define);
  addWebhookCommands(program, define);
}

function addGitCommands(program: Command, define: Define): void {
  const git = program.command('git').description('Have a stack follow a repository');
  const load = lazy(() => import('../commands/git.js'));
  define(git, 'connect <url>', 'Follow a repository, with a token from standard input or a hidden prompt')
    .flags((command) =>
      withGitSettings(command)
        .addOption(new Option('--host <kind>', 'the kind of a self-hosted server').choices(['github', 'gitlab']))
        .option('--api-url <url>', "the host's API (default: where that kind of host has it)")
        .option(
          '--app-id <id>',
          'act as this GitHub App, whose private key is read in place of a token',
          positiveInteger,
        )
        .option('--new-secret', "replace the webhook's secret"),
    )
    .handler(load('connectGit'));
  define(git, 'set', 'Change how the repository is followed').flags(withGitSettings).handler(load('setGit'));
  define(git, 'show', 'Show the settings, any problem with the host, and the latest commits')
    .flags((command) => inStack(command).addOption(limitOption(10)))
    .handler(load('showGit'));
  define(git, 'rerun', "Run the branch's newest commit again")
    .flags((command) =>
      inStack(command).option('--pull-request <number>', 'plan this pull request again instead', positiveInteger),
    )
    .handler(load('rerunGit'));
  define(git, 'disconnect', 'Stop following the repository, and delete its token or key')
    .flags(inStack)
    .handler(load('disconnectGit'));
}

function addWebhookCommands(program: Command, define: Define): void {
  const webhook = program.command('webhook').description('Tell other systems about runs');
  const load = lazy(() => import('../commands/webhook.js'));
  const events = ['approval-needed', 'failed', 'finished', 'drifted', 'held'] as const;
  define(webhook, 'list', 'List the webhooks').handler(load('listWebhooks'));
  define(webhook, 'create <name> [url]', 'Create a webhook and print its secret; without a URL, it is read as a secret')
    .flags((command) =>
      command
        .addOption(new Option('--event <names...>', 'only these events').choices(events))
        .option('--stack <name>', 'only this stack; may be repeated (default: all)', repeated),
    )
    .handler(load('createWebhook'));
  define(webhook, 'test <name>', 'Send a test message').handler(load('testWebhook'));
  define(webhook, 'deliveries <name>', 'List its deliveries, newest first')
    .flags((command) => command.addOption(limitOption()))
    .handler(load('listDeliveries'));
  define(webhook, 'retry <name> <delivery>', 'Send a delivery again now').handler(load('retryDelivery'));
  define(webhook, 'delete <name>', 'Delete a webhook and its deliveries').handler(load('deleteWebhook'));
}
