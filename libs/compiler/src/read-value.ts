import { valueAt, type Value } from '#hcl';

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
