import { writeFile } from 'node:fs/promises';
import type { ConfigurationName, StackdClient } from '#contracts';
import { aligned, indent, printable, someOf, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { renderConfigurationDiff } from '../render/configuration-diff.js';
import { chooseDeployment, collect, stackName, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface ConfigurationOptions extends DeploymentOptions {
  /** Of a configuration or of a run. */
  id: string;
}

export async function listConfigurations(
  terminal: Terminal,
  options: { stack?: string; limit: number },
): Promise<void> {
  const client = await connect(terminal);
  const configurations = await collect(client.configurations.list(stackName(options)), options.limit);
  const rows = configurations.map(({ id, createdAt, author, appliedTo, speculative, authorDeployments }) => [
    id,
    time(createdAt),
    author,
    someOf(appliedTo),
    speculative ? 'speculative' : authorDeployments ? `its author approves only ${someOf(authorDeployments)}` : '',
  ]);
  const header = ['ID', 'CREATED', 'AUTHOR', 'LAST APPLIED TO', 'NOTE'];
  terminal.report(configurations, table(header, rows, 'There are no configurations.'));
}

export async function diffConfiguration(terminal: Terminal, options: ConfigurationOptions): Promise<void> {
  const client = await connect(terminal);
  const name = await configurationOf(client, options);
  const { deployment } = await chooseDeployment(client, name);
  const diff = await client.configurations.diff(name, deployment);
  terminal.report(diff, renderConfigurationDiff(diff, name.stack));
}

export async function downloadConfiguration(
  terminal: Terminal,
  { source, output, ...options }: Omit<ConfigurationOptions, 'deployment'> & { source?: string; output?: string },
): Promise<void> {
  const client = await connect(terminal);
  const name = await configurationOf(client, options);
  const { directory, sources } = await client.configurations.get(name);
  const file = output ?? `${source ?? options.id}.tar.gz`;
  await saveNew(file, await client.configurations.download(name, source));
  if (source) return terminal.report({ file }, [printable(`Saved ${file}.`)]);

  const folder = directory === '.' ? '' : ` The stack is in its folder ${directory}.`;
  const listed = aligned(sources.map(({ id, label }) => [id, label].map(printable)));
  terminal.report({ file, directory, sources }, [
    printable(`Saved ${file}.${folder}`),
    ...(listed.length > 0 ? ['To save one of its remote sources, add --source and its id:', ...indent(listed, 2)] : []),
  ]);
}

async function configurationOf(
  client: StackdClient,
  { id, stack, deployment }: ConfigurationOptions,
): Promise<ConfigurationName & { deployment?: string }> {
  if (!id.startsWith('run-')) return { id, stack: stackName({ stack }), deployment };
  const run = await client.run(id);
  return { id: run.configurationId, stack: run.stack, deployment: deployment ?? run.deployment };
}

/** For its owner alone, since deployment files may hold secrets. */
async function saveNew(file: string, content: ArrayBuffer): Promise<void> {
  await writeFile(file, new Uint8Array(content), { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
    throw new CommandError(`${file} already exists`, 'Remove it, or name another file with --output.');
  });
}
