import type { StackdClient, StateVersion } from '#contracts';
import { printable, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { chooseDeployment, collect, onlyOne, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

type StateOptions = DeploymentOptions & { component?: string };

export async function listResources(terminal: Terminal, options: StateOptions): Promise<void> {
  const client = await connect(terminal);
  const resources = await collect(client.resources(await chooseDeployment(client, options), options.component));
  const rows = resources.map(({ component, address, id, status }) => [
    `${component}.${address}`,
    id ?? '',
    status === 'ready' ? '' : status,
  ]);
  terminal.report(resources, table(['ADDRESS', 'ID', 'NOTE'], rows, 'There are no resources.'));
}

export async function pullState(terminal: Terminal, options: StateOptions & { version?: string }): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  const { version } = options;
  const component = options.component ?? (await impliedComponent(client, target, version));
  terminal.printData(await client.state(target, { component, version }));
}

export async function listVersions(terminal: Terminal, options: StateOptions & { limit: number }): Promise<void> {
  const client = await connect(terminal);
  const target = await chooseDeployment(client, options);
  const versions = await collect(client.stateVersions(target, options.component), options.limit);
  const header = ['ID', 'COMPONENT', 'SERIAL', 'RESOURCES', 'CREATED', 'NOTE'];
  terminal.report(versions, table(header, versions.map(versionRow), 'There are no state versions.'));
}

export async function restoreVersion(terminal: Terminal, options: DeploymentOptions & { id: string }): Promise<void> {
  const client = await connect(terminal);
  const version = await client.restoreState(await chooseDeployment(client, options), options.id);
  const { component, serial, id } = version;
  terminal.report(version, [
    printable(`Restored the state of ${component} as serial ${serial} (${id}).`),
    'The outputs stay as they are until the next apply, and plans that wait are now stale.',
  ]);
}

async function impliedComponent(
  client: StackdClient,
  target: Required<DeploymentOptions>,
  version: string | undefined,
): Promise<string> {
  const owner = `Deployment "${target.deployment}"`;
  if (version !== undefined) {
    const [found] = await collect(client.stateVersions(target), 1, ({ id }) => id === version);
    if (found) return found.component;
    throw new CommandError(`${owner} has no state version "${version}"`, 'See "stackd state versions".');
  }
  const [deployment] = await collect(client.deployments(target.stack), 1, ({ name }) => name === target.deployment);
  return onlyOne(deployment?.components.map(({ address }) => address) ?? [], 'component', owner);
}

function versionRow(version: StateVersion): string[] {
  const { id, component, serial, resources, createdAt, recoverable, scrubbed, movedBy } = version;
  const notes = [recoverable && 'recoverable', scrubbed && 'token removed', movedBy && `moves of ${movedBy}`].filter(
    Boolean,
  );
  return [id, component, String(serial), String(resources), time(createdAt), notes.join(', ')];
}
