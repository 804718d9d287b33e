import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { collect, limitOption, positiveInteger, stackOption } from './options.js';

export function addGitCommands(program: Command, define: Define): void {
  const git = program.command('git').description('Have a stack follow a repository');
  const load = (name: keyof typeof import('../commands/git.js')) => async () =>
    (await import('../commands/git.js'))[name];
  const connect = define(
    git,
    'connect <url>',
    'Follow a repository, with a token from standard input or a hidden prompt',
    load('connectGit'),
  );
  withSettings(connect)
    .addOption(new Option('--host <kind>', 'the kind of a self-hosted server').choices(['github', 'gitlab']))
    .option('--api-url <url>', "the host's API (default: where that kind of host has it)")
    .option('--new-secret', "replace the webhook's secret");
  withSettings(define(git, 'set', 'Change how the repository is followed', load('setGit')));
  define(git, 'show', 'Show the settings, any problem with the host, and the latest commits', load('showGit'))
    .addOption(stackOption())
    .addOption(limitOption().default(10));
  define(git, 'rerun', "Run the branch's newest commit again", load('rerunGit'))
    .addOption(stackOption())
    .option('--pull-request <number>', 'plan this pull request again instead', positiveInteger);
  define(git, 'disconnect', 'Stop following the repository, and delete its token', load('disconnectGit')).addOption(
    stackOption(),
  );
}

function withSettings(command: Command): Command {
  return command
    .addOption(stackOption())
    .option('--branch <name>', "the branch to apply (at first: the repository's default)")
    .option('--directory <path>', "the stack's folder in the repository (at first: its root)")
    .option('--auto-approve', 'approve the runs of each push in advance')
    .option('--no-auto-approve', 'leave approval to people and rules, as at first')
    .option('--pull-requests', 'plan pull requests, as at first')
    .option('--no-pull-requests', 'ignore them')
    .option('--allow-forks', 'plan pull requests from forks, which runs their code with the plan identity')
    .option('--no-allow-forks', 'refuse them, as at first');
}

export function addWebhookCommands(program: Command, define: Define): void {
  const webhook = program.command('webhook').description('Tell other systems about runs');
  const load = (name: keyof typeof import('../commands/webhook.js')) => async () =>
    (await import('../commands/webhook.js'))[name];
  define(webhook, 'list', 'List the webhooks', load('listWebhooks'));
  define(
    webhook,
    'create <name> [url]',
    'Create a webhook and print its secret; without a URL, it is read as a secret',
    load('createWebhook'),
  )
    .addOption(
      new Option('--event <names...>', 'only these events').choices([
        'approval-needed',
        'failed',
        'finished',
        'drifted',
        'held',
      ]),
    )
    .option('--stack <name>', 'only this stack; may be repeated (default: all)', collect);
  define(webhook, 'test <name>', 'Send a test message', load('testWebhook'));
  define(webhook, 'deliveries <name>', 'List its deliveries, newest first', load('listDeliveries')).addOption(
    limitOption(),
  );
  define(webhook, 'retry <name> <delivery>', 'Send a delivery again now', load('retryDelivery'));
  define(webhook, 'delete <name>', 'Delete a webhook and its deliveries', load('deleteWebhook'));
}
