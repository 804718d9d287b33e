import type { Command } from 'commander';
import type { Define } from './define.js';
import { collect, inDeployment, stackOption } from './options.js';

export function addDeploymentCommands(program: Command, define: Define): void {
  const deployment = program.command('deployment').description('List, lock, unlock and resume deployments');
  const load = (name: keyof typeof import('../commands/deployment.js')) => async () =>
    (await import('../commands/deployment.js'))[name];
  define(
    deployment,
    'list',
    "List a stack's deployments, with their drift, locks and holds",
    load('listDeployments'),
  ).addOption(stackOption());
  inDeployment(
    define(deployment, 'lock', 'Stop every change of state; plans go on', load('lockDeployment')),
  ).requiredOption('--reason <text>', 'shown to whoever is stopped');
  inDeployment(define(deployment, 'unlock', 'Lift the lock', load('unlockDeployment')));
  inDeployment(
    define(deployment, 'resume', 'End a hold, once what was at risk is imported or deleted', load('resumeDeployment')),
  ).requiredOption('--reason <text>', 'what became of it, for the audit log');
}

export function addDriftCommands(program: Command, define: Define): void {
  const drift = program.command('drift').description('Find what was changed outside stackd');
  const load = (name: keyof typeof import('../commands/drift.js')) => async () =>
    (await import('../commands/drift.js'))[name];
  for (const [usage, handler, description] of [
    ['check', 'checkDrift', 'Check now, on the last applied configuration'],
    ['show', 'showDrift', 'Show what the last checks found'],
  ] as const) {
    define(drift, usage, description, load(handler))
      .addOption(stackOption())
      .option('--deployment <name>', 'only this deployment; may be repeated (default: all)', collect)
      .option('--detailed-exitcode', 'exit with 2 if there is drift');
  }
}
