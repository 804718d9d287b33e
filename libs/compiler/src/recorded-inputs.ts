import { valueAt, writeValue, type Value } from '#hcl';
import { code, objectCode, type Code } from './code.js';
import type { Program } from './program.js';

/** No variable's name has a space. */
const MARK_SUFFIX = ' sensitive';

/** The inputs by name. One that has a sensitive part gets a second entry, which says whether it is sensitive as a whole. */
export function writeRecord(inputs: readonly (readonly [name: string, reference: string])[]): Code {
  // jsonencode carries the marks of the parts over to the whole.
  const marks = `{ for name, value in inputs : "\${name}${MARK_SUFFIX}" => issensitive(value) if issensitive(jsonencode(value)) }`;
  return code`[for inputs in [${objectCode(inputs)}] : merge(inputs, ${marks})][0]`;
}

/** An expression for a recorded input, if there is one. The job is told of its secrets. */
export function recordedInput(
  program: Program,
  record: Value,
  name: string,
): { reference: string; constant: Value } | undefined {
  const [value, mark] = [valueAt(record, [name]), valueAt(record, [name + MARK_SUFFIX])];
  if (!value) return undefined;
  if (mark) program.addSecret(value);
  const literal = writeValue(value);
  return { reference: mark?.kind === 'bool' && mark.value ? `sensitive(${literal})` : literal, constant: value };
}
