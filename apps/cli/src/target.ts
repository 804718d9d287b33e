import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { Name, type CreateStack, type Stack, type StackdClient, isProblem } from '#contracts';
import { someOf } from '#report';
import { CommandError } from './failure.js';

export interface DeploymentOptions {
  stack?: string;
  deployment?: string;
}

export function stackFolder(dir = '.'): string {
  const folder = resolve(dir);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new CommandError(`There is no folder ${folder}`, 'Name the folder that holds the .tfcomponent.hcl files.');
}

/** The name given, or else the folder's own with each run of invalid characters replaced by a hyphen. */
export function stackName({ stack, dir = '.' }: { stack?: string; dir?: string }): string {
  const name = stack ?? folderName(dir);
  const issue = Name.safeParse(name).error?.issues[0];
  if (!issue) return name;
  throw new CommandError(`Invalid stack name "${name}"`, `A name ${issue.message}. Give one with --stack.`);
}

export function folderName(dir: string): string {
  const name = basename(resolve(dir))
    .normalize()
    .replace(/[^\p{L}\p{N}\p{M}_.-]+/gu, '-')
    .replace(/^[\p{M}.-]+|-+$/gu, '');
  return /^.{0,90}/u.exec(name)?.[0] ?? '';
}

/** Gives the stack if this call created it. */
export async function ensureStack(client: StackdClient, stack: CreateStack): Promise<Stack | undefined> {
  try {
    await client.stack(stack.name);
    return undefined;
  } catch (error) {
    if (!isProblem(error, 'not_found')) throw error;
  }
  return client.createStack(stack).catch((error: unknown) => {
    if (!isProblem(error, 'already_exists')) throw error;
    return undefined;
  });
}

export async function chooseDeployment(
  client: StackdClient,
  options: DeploymentOptions,
): Promise<Required<DeploymentOptions>> {
  const stack = stackName(options);
  if (options.deployment !== undefined) return { stack, deployment: options.deployment };
  const deployments = await collect(client.deployments(stack));
  const names = deployments.map(({ name }) => name);
  return { stack, deployment: onlyOne(names, 'deployment', `Stack "${stack}"`) };
}

/** The default of a flag that was left out: the only candidate. */
export function onlyOne(names: readonly string[], flag: 'deployment' | 'component', owner: string): string {
  const [first, ...others] = names;
  if (first === undefined) throw new CommandError(`${owner} has no ${flag}s yet`, 'Run "stackd apply" first.');
  if (others.length === 0) return first;
  throw new CommandError(`${owner} has several ${flag}s`, `Choose one with --${flag}: ${someOf(names, 20)}.`);
}

export async function collect<Item>(
  items: AsyncIterable<Item>,
  limit = Infinity,
  keep: (item: Item) => boolean = () => true,
): Promise<Item[]> {
  const kept: Item[] = [];
  for await (const item of items) {
    if (keep(item) && kept.push(item) >= limit) break;
  }
  return kept;
}
