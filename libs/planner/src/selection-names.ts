import { ProblemError } from '#contracts';
import { someOf } from '#printable';
import { type Address, didYouMean, formatAddress, isLogin, parseAddress, type StackDeclarations } from '#stacks';
import { withoutKeys } from './selection.js';

/** Gives each address in its one spelling. Throws unless its blocks are declared, removed or in a state. */
export function resolveSelected(texts: readonly string[], root: StackDeclarations, stored: Iterable<string>): string[] {
  const isLoginByName = new Map<string, boolean>();
  for (const component of stored) {
    const address = withoutKeys(parseAddress(component) ?? []);
    address.forEach((_, index) => isLoginByName.set(formatAddress(address.slice(0, index + 1)), false));
  }
  addBlocks(root, [], isLoginByName);
  const names = [...isLoginByName].flatMap(([name, login]) => (login ? [] : [name]));

  const resolved = texts.map((text) => {
    const address = parseAddress(text);
    const name = address ? formatAddress(withoutKeys(address)) : text;
    if (address && isLoginByName.get(name) === false) return formatAddress(address);
    if (isLoginByName.get(name))
      throw new ProblemError('unknown_component', `${text} is a login component, which runs with those that read it.`);
    const what = address ? `There is no ${text}.` : `${text} is not the address of a component or an embedded stack.`;
    throw new ProblemError('unknown_component', what + suggestion(name, names));
  });
  return [...new Set(resolved)];
}

function addBlocks(
  { components, stacks, removed }: StackDeclarations,
  outer: Address,
  into: Map<string, boolean>,
): void {
  const declared = [...components.values(), ...stacks.values()].map((call) => ({ from: [call], call }));
  for (const { from, call } of [...declared, ...removed]) {
    const address = [...outer, ...from.map(({ kind, name }) => ({ kind, name }))];
    const name = formatAddress(address);
    into.set(name, (into.get(name) ?? true) && isLogin(call));
    if (call.kind === 'stack' && call.declarations) addBlocks(call.declarations, address, into);
  }
}

/** The usual mistakes are a typo, a missing start, and a resource's address. */
function suggestion(text: string, names: readonly string[]): string {
  const meant =
    names.find((name) => name.endsWith(`.${text}`)) ?? names.findLast((name) => text.startsWith(`${name}.`));
  if (meant) return ` Did you mean ${meant}?`;
  return didYouMean(text, names, (name) => name) || (names.length > 0 ? ` The stack has ${someOf(names, 10)}.` : '');
}
