import { constantValue, hasUnknown, rangeOf, valueAt, type Expression } from '#hcl';
import { objectShape } from '#stacks';
import { Blocked } from './blocked.js';
import { attributed, code } from './code.js';
import type { Facts } from './facts.js';
import { isTrue, stringsIn } from './read-value.js';
import type { Place, Scope } from './scope.js';
import { expressionId } from './translator.js';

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
      const value = translator.value(forEach, { scope });
      const question = code`{ keys = [for key, _ in ${value} : key], sensitive = issensitive(${value}) }`;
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
  if (!strings) throw Blocked.at(forEach, INVALID_FOR_EACH.summary, INVALID_FOR_EACH.detail);
  return strings;
}

/** The keys of an `inputs` value that syntax does not tell. */
export function inputKeys(facts: Facts, place: Place, inputs: Expression): readonly string[] {
  const answer = facts.answer({
    key: `input keys ${expressionId(inputs, place)}`,
    write: (translator) => {
      const value = translator.value(inputs, place);
      return attributed(inputs, code`keys([${value}, {}][${value} == null ? 1 : 0])`, { message: INVALID_INPUTS });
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
