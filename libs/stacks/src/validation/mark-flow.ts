import type { Expression } from '#hcl';
import type { Report } from '../diagnostics.js';
import { isLogin } from '../logins.js';
import type { ComponentBlock, OutputBlock, StackBlock, StackDeclarations } from '../model.js';
import { objectShape } from '../object-shape.js';
import { callerOf, type Caller } from './inputs.js';
import { forEachOf, type OrderedItems } from './items.js';
import {
  anywhere,
  convertedTo,
  marksOf,
  memberOf,
  objectOf,
  union,
  type Marked,
  type MarkedScope,
  type Marks,
} from './marks.js';

/** The sensitive mark on each input that has one as a whole. Ephemeral ones reach only variables declared so. */
type SensitiveInputs = ReadonlyMap<string, string>;

const APPLYING = objectOf(new Map([['applying', { outer: { ephemeral: 'terraform.applying' } }]]));

/** Follows sensitive and ephemeral values through a stack and those it embeds, and reports where they may not go. */
export class MarkFlow {
  readonly #results = new Map<StackDeclarations, Map<string, ReadonlyMap<string, Marked>>>();

  constructor(
    private readonly items: OrderedItems,
    private readonly report: Report,
  ) {}

  /** Gives the stack's outputs. */
  through(stack: StackDeclarations, inputs: SensitiveInputs = new Map()): ReadonlyMap<string, Marked> {
    const known = this.#results.get(stack) ?? new Map<string, ReadonlyMap<string, Marked>>();
    const key = [...inputs.keys()].join();
    const outputs = known.get(key) ?? this.#follow(stack, inputs);
    this.#results.set(stack, known.set(key, outputs));
    return outputs;
  }

  #follow(stack: StackDeclarations, inputs: SensitiveInputs): ReadonlyMap<string, Marked> {
    const variables = new Map<string, Marked>();
    for (const [name, variable] of stack.variables) {
      variables.set(name, { outer: union([declaredMarks(variable, `var.${name}`), { sensitive: inputs.get(name) }]) });
    }
    const named = {
      local: new Map<string, Marked>(),
      component: new Map<string, Marked>(),
      stack: new Map<string, Marked>(),
    };
    const roots = Object.entries({ ...named, var: variables }).map(([root, members]) => [root, { members }] as const);
    const scope = new Map<string, Marked>([...roots, ['terraform', APPLYING]]);
    const outputs = new Map<string, Marked>();

    for (const item of this.items.get(stack) ?? []) {
      this.#checkForEach(forEachOf(item), scope);
      if (item.kind === 'local') named.local.set(item.local.name, marksOf(item.local.value, scope));
      if (item.kind === 'output') outputs.set(item.block.name, this.#output(item.block, scope));
      if (item.kind === 'call') {
        const instance = { ...objectOf(this.#call(item.block, stack, scope)), rest: {} };
        if (!item.removed)
          named[item.block.kind].set(item.block.name, item.block.forEach ? { rest: instance } : instance);
      }
    }
    return outputs;
  }

  #call(block: ComponentBlock | StackBlock, stack: StackDeclarations, scope: MarkedScope): ReadonlyMap<string, Marked> {
    const caller = callerOf(block, stack.locals);
    const inputs = caller ? passInputs(caller, scope, this.report) : new Map<string, string>();
    if (block.kind === 'stack') return block.declarations ? this.through(block.declarations, inputs) : new Map();

    const marked = [...(block.module?.outputs.values() ?? [])].map(({ name, sensitive }): [string, Marked] => [
      name,
      { outer: declaredMarks({ sensitive, ephemeral: isLogin(block) }, `component.${block.name}.${name}`) },
    ]);
    return new Map(marked);
  }

  #output(block: OutputBlock, scope: MarkedScope): Marked {
    const value = convertedTo(marksOf(block.value, scope), block.type);
    const { ephemeral } = anywhere(value);
    if (ephemeral && !block.ephemeral) {
      const detail = `The output "${block.name}" would be stored, but its value comes from ${ephemeral}, which is ephemeral. Wrap that in ephemeralasnull(). An embedded stack may instead declare the output with ephemeral = true.`;
      this.report.error(block.value, 'Ephemeral value not allowed', detail);
      return {};
    }
    return { ...value, outer: union([declaredMarks(block, `output "${block.name}"`), value.outer]) };
  }

  #checkForEach(forEach: Expression | undefined, scope: MarkedScope): void {
    if (!forEach) return;
    const { ephemeral, sensitive } = marksOf(forEach, scope).outer ?? {};
    const refuse = (problem: string): void =>
      this.report.error(forEach, 'Invalid for_each value', `The keys of for_each are stored and shown, but ${problem}`);
    if (ephemeral) refuse(`this value comes from ${ephemeral}, which is ephemeral. Take the keys from another value.`);
    else if (sensitive)
      refuse(`this value comes from ${sensitive}, which is sensitive. If they are no secret, use nonsensitive().`);
  }
}

/** Reports each ephemeral value that is given to a variable which is not. */
export function passInputs(
  { title, inputs, variables, locals }: Caller,
  scope: MarkedScope,
  report: Report,
): SensitiveInputs {
  const sensitiveInputs = new Map<string, string>();
  if (!inputs) return sensitiveInputs;
  const given = marksOf(inputs, scope);

  for (const [name, variable] of variables) {
    if (!given.members?.has(name)) continue;
    const value = convertedTo(memberOf(given, name), variable.type);
    if (value.outer?.sensitive) sensitiveInputs.set(name, value.outer.sensitive);
    const { ephemeral } = anywhere(value);
    if (!ephemeral || variable.ephemeral) continue;
    const stable = ephemeral.startsWith('store.')
      ? ` If the value may be stored, read it as ${ephemeral}.stable.KEY.`
      : '';
    const detail = `The variable "${name}" of ${title} would be saved in the plan, but its value comes from ${ephemeral}, which is ephemeral. Declare the variable with ephemeral = true.${stable}`;
    report.error(objectShape(inputs, locals)?.get(name) ?? inputs, 'Ephemeral value not allowed', detail);
  }
  return sensitiveInputs;
}

function declaredMarks(block: { sensitive: boolean; ephemeral: boolean }, origin: string): Marks {
  return { sensitive: block.sensitive ? origin : undefined, ephemeral: block.ephemeral ? origin : undefined };
}
