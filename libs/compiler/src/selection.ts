import { referencesIn, type Expression, type ReferenceStep } from '#hcl';
import type { Target } from '#stacks';
import type { Facts } from './facts.js';
import { forEachKeys } from './keys.js';
import type { Site } from './scope.js';

export interface Selection {
  /** Undefined is the one instance of a block without `for_each`. */
  readonly keys: readonly (string | undefined)[];
  /** Whether the reference itself names the instance, rather than leaving the choice to the engine. */
  readonly picked: boolean;
  /** The one attribute that is read, where syntax tells. */
  readonly attribute?: string;
}

/** The instances of a block that a reference can reach. The others are neither waited for nor written out. */
export function selectInstances(
  facts: Facts,
  site: Site,
  { forEach }: { readonly forEach?: Expression },
  { rest }: Target,
  expression: Expression,
): Selection {
  const [first, second] = rest;
  if (!forEach) return { keys: [undefined], picked: true, attribute: first?.name };
  const keys = forEachKeys(facts, site.scope, forEach);
  const key = first && (first.name ?? (isEachKey(first, expression) ? site.each?.key : undefined));
  // Only an index picks one instance, so the step after a splat names no output.
  const attribute = first?.node.kind === 'splat' ? undefined : second?.name;
  if (key === undefined) return { keys, picked: false, attribute };
  return { keys: keys.includes(key) ? [key] : [], picked: true, attribute };
}

function isEachKey({ node }: ReferenceStep, expression: Expression): boolean {
  if (node.kind !== 'index' || node.key.kind !== 'attribute' || node.key.name !== 'key') return false;
  const { target } = node.key;
  // A loop may have bound its own `each`.
  return referencesIn(expression).some(({ root }) => root === target && root.name === 'each');
}
