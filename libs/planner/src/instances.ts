import {
  attempt,
  Blocked,
  childAddress,
  childScope,
  type Facts,
  forEachKeys,
  type Instance,
  instanceOf,
  type Scope,
} from '#compiler';
import type { Expression } from '#hcl';
import { type Address, formatAddress, isLogin } from '#stacks';
import type { Selection } from './selection.js';

export interface Expansion {
  readonly scopes: Scope[];
  readonly instances: Instance[];
  /** The blocks whose instances are not known, by address. */
  readonly blocked: Map<string, Blocked>;
  /** What the selection leaves out. Nothing of a block that it leaves out whole is evaluated. */
  readonly leftOut: { readonly blocks: Address[]; readonly instances: Address[] };
}

export function keysOf(
  facts: Facts,
  scope: Scope,
  { forEach }: { readonly forEach?: Expression },
): readonly (string | undefined)[] {
  return forEach ? forEachKeys(facts, scope, forEach) : [undefined];
}

/** Every instance that a stack declares, embedded stacks included, as far as they are known. Logins have none. */
export function expand(
  facts: Facts,
  scope: Scope,
  selection?: Selection,
  into: Expansion = { scopes: [], instances: [], blocked: new Map(), leftOut: { blocks: [], instances: [] } },
): Expansion {
  if (selection?.mayHave(scope.address) ?? true) into.scopes.push(scope);
  for (const block of [...scope.declarations.components.values(), ...scope.declarations.stacks.values()]) {
    if (isLogin(block)) continue;
    if (selection?.mayHave(childAddress(scope, block)) === false) {
      into.leftOut.blocks.push(childAddress(scope, block));
      continue;
    }
    const keys = attempt(() => keysOf(facts, scope, block));
    if (keys instanceof Blocked) {
      into.blocked.set(formatAddress(childAddress(scope, block)), keys);
      continue;
    }
    for (const key of keys) {
      if (block.kind === 'stack') expand(facts, childScope(scope, block, key), selection, into);
      else if (selection?.has(childAddress(scope, block, key)) === false)
        into.leftOut.instances.push(childAddress(scope, block, key));
      else into.instances.push(instanceOf(scope, block, key));
    }
  }
  return into;
}
