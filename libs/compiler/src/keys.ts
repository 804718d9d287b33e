import { constantValue, type Expression, hasUnknown, rangeOf, referencesIn, type ReferenceStep, valueAt } from '#hcl';
import { objectShape, type Target } from '#stacks';
import { isTrue, stringsIn } from './answers.js';
import { Blocked } from './blocked.js';
import { attributed, code } from './code.js';
import { expressionId } from './expressions.js';
import type { Facts } from './facts.js';
import type { Place, Scope, Site } from './scope.js';

const INVALID_FOR_EACH = {
  summary: 'Invalid for_each value',
  detail:
    'for_each takes a map or a set of strings, which may be neither null, sensitive nor ephemeral. toset() turns a list into a set.',
};

const INVALID_INPUTS = {
  summary: 'Invalid inputs',
  detail: 'inputs takes an object that is not ephemeral as a whole.',
};

export function forEachKeys(facts: Facts, scope: Scope, forEach: Expression): readonly string[] {
  const written = writtenKeys(forEach, scope);
  if (written) return written;

  const answer = facts.answer({
    key: `keys ${expressionId(forEach, { scope })}`,
    write: (translator) => {
      const value = translator.forStorage(forEach, 'The keys of for_each').value(forEach, { scope });
      // An empty list has no keys that would give it away, but concat() takes only lists and tuples.
      const question = code`{ keys = [for key, _ in ${value} : key], sensitive = issensitive(${value}), list = can(concat(${value})) }`;
      return attributed(forEach, question, { message: INVALID_FOR_EACH });
    },
  });
  if (isTrue(answer, 'sensitive')) {
    const detail =
      'This value is sensitive, and its keys would show in addresses. If they are no secret, use nonsensitive().';
    throw Blocked.at(forEach, INVALID_FOR_EACH.summary, detail);
  }
  const keys = valueAt(answer, ['keys']);
  if (!keys || hasUnknown(keys)) throw notKnownYet('for_each', forEach);
  const strings = stringsIn(keys);
  if (!strings || isTrue(answer, 'list')) throw Blocked.at(forEach, INVALID_FOR_EACH.summary, INVALID_FOR_EACH.detail);
  return strings;
}

/** The keys of an `inputs` value that syntax does not tell. */
export function inputKeys(facts: Facts, place: Place, inputs: Expression): readonly string[] {
  const answer = facts.answer({
    key: `input keys ${expressionId(inputs, place)}`,
    write: (translator) => {
      const value = translator.value(inputs, place);
      // merge() passes over a null. A comparison with null would give the keys the marks of every member.
      return attributed(inputs, code`keys(merge({}, ${value}))`, { message: INVALID_INPUTS });
    },
  });
  const keys = stringsIn(answer);
  if (!keys) throw notKnownYet('inputs', inputs);
  return keys;
}

export function notKnownYet(what: string, expression: Expression): Blocked {
  const { filename, start } = rangeOf(expression);
  return new Blocked({ kind: 'deferred', reason: `${what} (${filename} line ${start.line}) is not known until apply` });
}

function writtenKeys(forEach: Expression, { declarations }: Scope): string[] | undefined {
  const [only, ...others] = forEach.kind === 'call' && forEach.name === 'toset' ? forEach.arguments : [];
  const keys =
    only && others.length === 0 ? stringsIn(constantValue(only)) : objectShape(forEach, declarations.locals)?.keys();
  return keys && [...new Set(keys)].sort();
}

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
