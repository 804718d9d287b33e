import type { NamedValue } from '#contracts';
import { type Span, typeOf, type Value, valueAt } from '#hcl';
import { attributed, type Code, objectCode } from './code.js';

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

/** Undefined unless the value is a sequence of known strings. */
export function stringsIn(value: Value | undefined): string[] | undefined {
  if (!value || !('items' in value)) return undefined;
  const strings = value.items.flatMap((item) => (item.kind === 'string' ? [item.value] : []));
  return strings.length === value.items.length ? strings : undefined;
}

export function isTrue(value: Value, attribute: string): boolean {
  const flag = valueAt(value, [attribute]);
  return flag?.kind === 'bool' && flag.value;
}
