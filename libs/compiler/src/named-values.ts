import type { NamedValue } from '#contracts';
import { typeOf, valueAt, type Span, type Value } from '#hcl';
import { attributed, objectCode, type Code } from './code.js';
import { isTrue } from './read-value.js';

/** Asks for values together with whether any part of each is sensitive. */
export function writeNamedValues(values: readonly { name: string; span: Span; reference: string }[]): Code {
  return objectCode(
    values.map(({ name, span, reference }) => [
      name,
      // jsonencode carries the marks of the parts over to the whole.
      attributed(span, `{ value = ${reference}, sensitive = issensitive(jsonencode(${reference})) }`),
    ]),
  );
}

export function readNamedValues(answer: Value): NamedValue[] {
  if (answer.kind !== 'object') return [];
  return answer.entries.map(([name, entry]) => {
    const value = valueAt(entry, ['value']) ?? { kind: 'null', type: 'dynamic' };
    // While the engine cannot tell whether a partly known value is sensitive, none of it may be shown.
    const undecided = valueAt(entry, ['sensitive'])?.kind === 'unknown';
    return {
      name,
      value: undecided ? { kind: 'unknown', type: typeOf(value) } : value,
      sensitive: isTrue(entry, 'sensitive'),
    };
  });
}
