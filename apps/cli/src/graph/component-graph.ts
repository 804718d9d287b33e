import { referencesIn, referencesInBody, type Expression, type Reference } from '#hcl';
import { targetOf, type ComponentBlock, type StackBlock, type StackDeclarations } from '#stacks';

/** A block, and not its instances: those are known only in a run. */
export interface GraphNode {
  /** Such as `stack.region.component.app`. */
  address: string;
  /** The last step of the address. */
  label: string;
  forEach: boolean;
  /** Blocks of the same stack. */
  dependsOn: string[];
  /** Only an embedded stack has these, if its source could be read. */
  members?: GraphNode[];
}

export function componentGraph(stack: StackDeclarations, prefix = ''): GraphNode[] {
  return [...stack.components.values(), ...stack.stacks.values()].map((call) => {
    const label = `${call.kind}.${call.name}`;
    const address = prefix + label;
    const dependsOn = callsBefore(call, stack).map((each) => prefix + each);
    const members = call.kind === 'stack' && call.declarations ? componentGraph(call.declarations, `${address}.`) : [];
    return { address, label, forEach: call.forEach !== undefined, dependsOn, ...(members.length > 0 && { members }) };
  });
}

/** Follows references through locals and provider configurations. */
function callsBefore(call: ComponentBlock | StackBlock, { locals, providers }: StackDeclarations): string[] {
  const given = call.kind === 'component' ? call.providers.map(({ value }) => value) : [];
  const pending = [call.forEach, call.inputs, ...given].flatMap(referencesOf);
  const reached = new Set(call.dependsOn.map(({ kind, name }) => `${kind}.${name}`));
  for (const reference of pending) {
    const target = targetOf(reference);
    if (!target || reached.has(`${target.kind}.${target.name}`)) continue;
    reached.add(`${target.kind}.${target.name}`);
    if (target.kind === 'local') pending.push(...referencesOf(locals.get(target.name)?.value));
    const provider = target.kind === 'provider' ? providers.get(target.name) : undefined;
    pending.push(...referencesOf(provider?.forEach), ...(provider?.config ? referencesInBody(provider.config) : []));
  }
  return [...reached].filter((name) => /^(component|stack)\./.test(name)).sort();
}

function referencesOf(expression: Expression | undefined): Reference[] {
  return expression ? referencesIn(expression) : [];
}
