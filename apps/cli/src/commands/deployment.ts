import type { Deployment } from '#contracts';
import { deploymentSettings, printable, quoted, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { operationOf } from '../render/run.js';
import { driftText } from '../render/status.js';
import { chooseDeployment, collect, ensureStack, stackName, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export async function listDeployments(terminal: Terminal, options: { stack?: string }): Promise<void> {
  const deployments = await collect((await connect(terminal)).deployments(stackName(options)));
  const header = ['NAME', 'COMPONENTS', 'RESOURCES', 'LATEST RUN', 'DRIFT', 'NOTE'];
  terminal.report(
    deployments,
    table(header, deployments.map(deploymentRow), 'There are no deployments. Run "stackd plan" first.'),
  );
}

export async function setDeployment(
  terminal: Terminal,
  options: DeploymentOptions & { concurrency?: number | 'off'; pool?: string; applyPool?: string },
): Promise<void> {
  const { concurrency, pool, applyPool } = options;
  if ((concurrency ?? pool ?? applyPool) === undefined)
    throw new CommandError('There is nothing to set', 'Give --concurrency, --pool or --apply-pool.');
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  await ensureStack(client, { name: target.stack });
  const deployment = await client.updateDeployment(target, {
    concurrency: concurrency === 'off' ? null : concurrency,
    pool: pool === '' ? null : pool,
    applyPool: applyPool === '' ? null : applyPool,
  });
  const settings = deploymentSettings(deployment).join('; ') || 'no settings of its own';
  const hint = deployment.latestRun ? [] : ['It has had no run yet, so check that its block has this name.'];
  terminal.report(deployment, [printable(`Deployment ${deployment.name} of ${target.stack}: ${settings}.`), ...hint]);
}

export async function lockDeployment(
  terminal: Terminal,
  options: DeploymentOptions & { reason: string },
): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  const deployment = await client.lock(target, { reason: options.reason });
  terminal.report(deployment, [printable(`Locked deployment ${deployment.name}.`)]);
  for (const { id } of await collect(client.allRuns({ ...target, status: 'applying' })))
    terminal.warn([printable(`Run ${id} is applying, and will finish its round. To stop it: stackd run cancel ${id}`)]);
}

export async function unlockDeployment(terminal: Terminal, options: DeploymentOptions): Promise<void> {
  const client = await connect(terminal);
  const deployment = await client.unlock(await chooseDeployment(client, options));
  terminal.report(deployment, [printable(`Deployment ${deployment.name} is unlocked.`)]);
}

export async function resumeDeployment(
  terminal: Terminal,
  options: DeploymentOptions & { reason: string },
): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  const { hold } = await client.deployment(target);
  const deployment = await client.resume(target, { reason: options.reason });
  terminal.report(deployment, [printable(`Deployment ${deployment.name} is ${hold ? 'no longer' : 'not'} on hold.`)]);
}

export async function renameDeployment(
  terminal: Terminal,
  options: DeploymentOptions & { name: string; force?: boolean },
): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  const renamed = await client.renameDeployment(target, { name: options.name, force: options.force });
  const { name, from, losing } = renamed;
  const lines = [
    `Renamed deployment ${from} to ${name}. Left to do:`,
    `  Rename its block to deployment ${quoted(name)}, and the references to it.`,
    `  Its identity tokens now have "deployment:${name}" in their subject. Let trust policies admit that in place of "deployment:${from}": see "stackd trust".`,
    ...losing.map((holder) => `  Replace ${holder}, whose role is for the old name.`),
  ];
  terminal.report(renamed, lines.map(printable));
}

export async function deleteDeployment(
  terminal: Terminal,
  options: DeploymentOptions & { deployment: string },
): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  await client.deleteDeployment(target);
  terminal.report(target, [
    printable(`Deleted deployment ${target.deployment}. If its block stays, the next run creates it anew.`),
  ]);
}

function deploymentRow(deployment: Deployment): string[] {
  const { name, components, latestRun, awaitingApproval, drift, lock, hold, partialRunId } = deployment;
  const notes = [
    ...(hold ? [`on hold since ${time(hold.since)}: see stackd run show ${hold.runId}`] : []),
    ...(lock ? [`locked by ${lock.lockedBy} since ${time(lock.lockedAt)}: ${lock.reason}`] : []),
    ...(partialRunId ? [`applied in part by ${partialRunId}`] : []),
    ...awaitingApproval.map(({ id }) => `${id} awaits approval`),
    ...deploymentSettings(deployment),
  ];
  return [
    name,
    String(components.length),
    String(components.reduce((count, { resources }) => count + resources, 0)),
    latestRun ? `${operationOf(latestRun)}: ${latestRun.status.replace('_', ' ')}` : '',
    driftText(drift),
    notes.join('; '),
  ];
}
