import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import {
  describeOrigin,
  isSameOrigin,
  Name,
  type CreateStack,
  type Stack,
  type StackdClient,
  isProblem,
} from '#contracts';
import { someOf } from '#report';
import { CommandError } from './failure.js';
import { originOf } from './repository.js';

export interface StackOptions {
  stack?: string;
  dir?: string;
}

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
export function stackName({ stack, dir = '.' }: StackOptions): string {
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

export async function ensureStack(
  client: StackdClient,
  wanted: CreateStack,
): Promise<{ stack: Stack; isNew: boolean }> {
  try {
    return { stack: await client.stack(wanted.name), isNew: false };
  } catch (error) {
    if (!isProblem(error, 'not_found')) throw error;
  }
  try {
    return { stack: await client.createStack(wanted), isNew: true };
  } catch (error) {
    if (!isProblem(error, 'already_exists')) throw error;
    return { stack: await client.stack(wanted.name), isNew: false };
  }
}

/** A folder's name is only a guess at its stack: many repositories have a folder called "network". */
export function refuseIfFromElsewhere({ name, origin }: Stack, { stack, dir = '.' }: StackOptions): void {
  const here = origin && stack === undefined && originOf(dir);
  if (!here || isSameOrigin(origin, here)) return;
  const detail = [
    `Its files come from ${describeOrigin(origin)}, and this folder is ${describeOrigin(here)}.`,
    'For a stack of its own, choose another name with --stack.',
    `If you do mean that stack, say so: --stack ${name}`,
    `If its files have moved here for good, an admin can run: stackd stack set --stack ${name} --forget-repository`,
  ];
  throw new CommandError(`Stack "${name}" belongs to another folder of that name`, detail.join('\n'));
}

/** The name of a stack that exists, for a command that uploads nothing. */
export async function chooseStack(client: StackdClient, options: StackOptions): Promise<string> {
  const name = stackName(options);
  if (options.stack === undefined && originOf(options.dir ?? '.'))
    refuseIfFromElsewhere(await client.stack(name), options);
  return name;
}

export async function chooseDeployment(
  client: StackdClient,
  options: DeploymentOptions,
): Promise<Required<DeploymentOptions>> {
  const stack = await chooseStack(client, options);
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
