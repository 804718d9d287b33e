import type { StackdClient } from '#contracts';
import { succeeded } from '../identity/support/examples.js';
import { collect } from '../support/cli.js';
import { startProcess } from '../support/process.js';
import { settled, type Files, type TestStack } from '../support/stacks.js';
import { tools } from '../support/tools.js';

/** The engine as people run it without stackd, in a folder that it has initialised. */
export async function plainEngine({ path }: { path: string }, cwd: string, env?: NodeJS.ProcessEnv) {
  const run = (...args: string[]) => startProcess(path, [...args, '-no-color'], { cwd, env }).result();
  succeeded(await run('init', `-plugin-dir=${tools.providerMirror}`));
  return run;
}

export const deploymentOf = ({ name }: TestStack) => ({ stack: name, deployment: 'test' });

/** Uploads the files, pushes a state, and gives the run once it has ended. */
export async function push(stack: TestStack, files: Files, request: Parameters<StackdClient['pushState']>[1]) {
  const { id: configurationId } = await stack.upload(files);
  return settled(stack.client, await stack.client.pushState(deploymentOf(stack), { configurationId, ...request }));
}

export async function audited({ client, name }: TestStack, prefix: string) {
  const events = await collect(client.access.audit({ stack: name }));
  return events.filter(({ action }) => action.startsWith(prefix)).reverse();
}

/** A state as the module `./echo` leaves it. */
export function echoState({ id = 'pushed', lineage = 'elsewhere', serial = 7, module = '' } = {}) {
  const typed = { value: 'x', type: 'string' };
  const instances = [{ schema_version: 0, attributes: { id, input: typed, output: typed, triggers_replace: null } }];
  const provider = 'provider["terraform.io/builtin/terraform"]';
  const resource = { module: module || undefined, mode: 'managed', type: 'terraform_data', name: 'this', provider };
  return JSON.stringify({ version: 4, serial, lineage, resources: [{ ...resource, instances }] });
}
