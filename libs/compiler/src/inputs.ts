import { type Expression, type Span, type Value, valueAt, writeValue } from '#hcl';
import { objectShape } from '#stacks';
import { code, type Code, objectCode } from './code.js';
import type { Facts } from './facts.js';
import type { Program } from './program.js';

export interface Input {
  readonly reference: string;
  /** The narrowest expression that holds it. */
  readonly expression: Span;
  /** Its value, if that is written out. */
  readonly constant?: Value;
  readonly neverNull?: boolean;
}

/**
 * The argument for a sensitive variable, whose value is added to the job's secrets. It is marked here, since the
 * engines validate a module's variable before they mark it, and would print the value if that fails.
 */
export function sensitiveInput(program: Program, { reference, expression, constant }: Input, ephemeral: boolean): Code {
  if (ephemeral || constant) {
    // An ephemeral value must not be written down. It is redacted as it is piped.
    program.addSecret(ephemeral ? undefined : constant);
    return `sensitive(${reference})`;
  }
  program.addComputedSecret(expression, reference);
  return code`sensitive(${program.afterValidation(reference)})`;
}

/** The expression that a deployment gives for one variable, with a plain `local.NAME` followed to its definition. */
export function writtenInput(
  { configuration, deployment }: Pick<Facts, 'configuration' | 'deployment'>,
  name: string,
): Expression | undefined {
  const { locals } = configuration.deployments;
  let expression = deployment.inputs && objectShape(deployment.inputs, locals)?.get(name);
  while (
    expression?.kind === 'attribute' &&
    expression.target.kind === 'variable' &&
    expression.target.name === 'local'
  ) {
    expression = locals.get(expression.name)?.value;
  }
  return expression;
}

/** No variable's name has a space. */
const MARK_SUFFIX = ' sensitive';

/**
 * The inputs by name. One that has a sensitive part gets a second entry, which says whether it is sensitive as a whole.
 */
export function writeRecord(inputs: readonly (readonly [name: string, reference: string])[]): Code {
  // jsonencode carries the marks of the parts over to the whole.
  const marks = `{ for name, value in inputs : "\${name}${MARK_SUFFIX}" => issensitive(value) if issensitive(jsonencode(value)) }`;
  return code`[for inputs in [${objectCode(inputs)}] : merge(inputs, ${marks})][0]`;
}

/** An expression for a recorded input, if there is one. Its secrets are added to the job's. */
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
