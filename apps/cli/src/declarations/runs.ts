import { Option, type Command } from 'commander';
import type { Define } from './define.js';
import { componentOption, limitOption, positiveInteger, stackOption } from './options.js';

export function addRunCommands(program: Command, define: Define): void {
  const run = program.command('run').description('List, follow, approve and cancel runs');
  const load = (name: keyof typeof import('../commands/run.js')) => async () =>
    (await import('../commands/run.js'))[name];
  define(run, 'list', "List a stack's runs, newest first", load('listRuns'))
    .addOption(stackOption())
    .option('--deployment <name>', 'only the runs of this deployment')
    .addOption(new Option('--all-stacks', 'the runs of every stack').conflicts('stack'))
    .option('--status <status>', 'only runs with this status, such as awaiting_approval')
    .option('--drift-checks', 'list drift checks too')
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
