import { constantValue, type Expression } from '#hcl';
import { dottedName } from './loading/body.js';
import type { ComponentBlock, OutputBlock, StackBlock, StackDeclarations, VariableBlock } from './model.js';
import { objectShape } from './object-shape.js';
import { BUILT_IN_PROVIDER } from './provider-source.js';
import type { Target } from './target.js';
import { callerOf } from './validation/inputs.js';
import { idOf, itemsOf, targetsOfItem } from './validation/items.js';
import { outputReference } from './validation/outputs.js';

/* A job evaluates only what it reads, so no job would show an error in these. */

const targetsByStack = new WeakMap<StackDeclarations, ReadonlyMap<string, readonly Target[]>>();

export function unreadLocals(stack: StackDeclarations): Expression[] {
  const read = targetsOfStack(stack);
  return [...stack.locals.values()]
    .filter(({ name, value }) => !read.has(`local.${name}`) && !constantValue(value))
    .map(({ value }) => value);
}

export function unreadVariables(stack: StackDeclarations): VariableBlock[] {
  const read = targetsOfStack(stack);
  return [...stack.variables.values()].filter(({ name }) => !read.has(`var.${name}`));
}

/** The outputs of an embedded stack that the stack around it does not read. */
export function unreadOutputs(block: StackBlock, around: StackDeclarations): OutputBlock[] {
  const read = (targetsOfStack(around).get(idOf(block)) ?? []).map((target) => outputReference(target, around)?.name);
  const outputs = [...(block.declarations?.outputs.values() ?? [])];
  // A reference that names no output reads them all.
  return read.includes(undefined) ? [] : outputs.filter(({ name }) => !read.includes(name));
}

/** The inputs that no variable takes, and a choice among configurations of the built-in provider, which needs none. */
export function unreadArguments(block: ComponentBlock | StackBlock, { locals }: StackDeclarations): Expression[] {
  const variables = callerOf(block, locals)?.variables;
  const given = [...((block.inputs && objectShape(block.inputs, locals)) ?? [])];
  const dropped = given.filter(([name, value]) => !variables?.has(name) && !constantValue(value));
  const providers = block.kind === 'component' ? block.providers : [];
  const chosen = providers.filter(({ slot, value }) => slot.source === BUILT_IN_PROVIDER && !dottedName(value));
  return [...dropped.map(([, value]) => value), ...chosen.map(({ value }) => value)];
}

function targetsOfStack(stack: StackDeclarations): ReadonlyMap<string, readonly Target[]> {
  const known = targetsByStack.get(stack);
  if (known) return known;
  const byId = new Map<string, Target[]>();
  for (const target of itemsOf(stack).flatMap(targetsOfItem)) {
    const same = byId.get(idOf(target)) ?? [];
    same.push(target);
    byId.set(idOf(target), same);
  }
  targetsByStack.set(stack, byId);
  return byId;
}
