import { ALL_NAMESPACES, isProblem, type OverridePolicy, type PolicySummary, type StackdClient } from '#contracts';
import { aligned, bold, paragraphs, printable, printableLines, table, time } from '#report';
import { connect } from '../connect.js';
import { readData, readModules } from '../policy-files.js';
import { collect } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface SetOptions {
  name: string;
  dir: string;
  stack?: string[];
  allStacks?: boolean;
  namespace?: string[];
  allNamespaces?: boolean;
  data?: string;
}

export async function listPolicies(terminal: Terminal): Promise<void> {
  const policies = await collect((await connect(terminal)).policies.list());
  const rows = policies.map((each) => [each.name, stacksOf(each), each.digest.slice(0, 12), updateOf(each)]);
  terminal.report(policies, table(['NAME', 'COVERS', 'DIGEST', 'UPDATED'], rows, 'There are no policies.'));
}

export async function showPolicy(terminal: Terminal, { name }: { name: string }): Promise<void> {
  const policy = await (await connect(terminal)).policies.get(name);
  const facts = Object.entries({
    Policy: policy.name,
    Covers: stacksOf(policy),
    Packages: policy.rules.map(({ namespace }) => namespace).join(', '),
    Digest: policy.digest,
    Updated: updateOf(policy),
  }).map(([label, value]) => [bold(label), printable(value)]);
  const files = [...policy.modules, ...policy.data].map(({ path, text }) => [
    bold(`── ${printable(path)}`),
    ...printableLines(text.trimEnd()),
  ]);
  terminal.report(policy, paragraphs([aligned(facts), ...files]));
}

export async function setPolicy(terminal: Terminal, options: SetOptions): Promise<void> {
  const { name, dir } = options;
  const files = { modules: readModules(dir), data: readData(options.data ?? dir) };
  const client = await connect(terminal);
  const stacks = options.allStacks ? null : (options.stack ?? (await stacksSoFar(client, name)));
  const namespaces = options.allNamespaces ? [ALL_NAMESPACES] : options.namespace;
  const policy = await client.policies.set(name, { ...files, stacks, namespaces });
  const counts = `${policy.modules.length} Rego and ${policy.data.length} data files`;
  terminal.report(policy, [
    printable(`Set policy ${name} for ${stacksOf(policy)}, with ${counts}.`),
    'Only workers compile Rego, so try it with "stackd plan".',
  ]);
}

export async function deletePolicy(terminal: Terminal, { name }: { name: string }): Promise<void> {
  await (await connect(terminal)).policies.delete(name);
  terminal.report({ name }, [printable(`Deleted policy ${name}.`)]);
}

export async function overridePolicy(
  terminal: Terminal,
  { id, round, reason }: { id: string } & OverridePolicy,
): Promise<void> {
  const client = await connect(terminal);
  // With the round named, a request that is sent twice cannot reach the next one.
  const run = await client.policies.override(id, { round: round ?? ((await client.run(id)).rounds || 1), reason });
  const next = `It still needs an approval: stackd run approve ${run.id}`;
  terminal.report(run, [`Overrode the denial of ${run.id} of deployment ${run.deployment}.`, next].map(printable));
}

/** New rules for a policy of some stacks must not reach all the others by an oversight. */
async function stacksSoFar(client: StackdClient, name: string): Promise<string[] | null> {
  try {
    return (await client.policies.get(name)).stacks;
  } catch (error) {
    if (isProblem(error, 'not_found')) return null;
    throw error;
  }
}

function stacksOf({ stacks }: PolicySummary): string {
  return stacks?.join(', ') ?? 'all stacks';
}

function updateOf({ updatedAt, updatedBy }: PolicySummary): string {
  return `${time(updatedAt)} by ${updatedBy}`;
}
