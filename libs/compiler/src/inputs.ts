import { constantValue, quoteString, type Expression, type Span, type Value } from '#hcl';
import { objectShape } from '#stacks';
import { code, type Code } from './code.js';
import type { Facts } from './facts.js';
import { inputKeys } from './keys.js';
import type { Place } from './scope.js';
import { localsAt, type Translator } from './translator.js';
import type { Program } from './program.js';

export interface Input {
  readonly reference: string;
  /** The narrowest expression that holds it. */
  readonly expression: Span;
  /** Its value, if that is written out. */
  readonly constant?: Value;
}

/** Takes one attribute of `inputs`, and where syntax allows nothing else, so that tokens reach only who needs them. */
export function inputOf(
  translator: Translator,
  inputs: Expression | undefined,
  place: Place,
  name: string,
): Input | undefined {
  if (!inputs) return undefined;
  const shape = objectShape(inputs, localsAt(place, translator.facts));
  if (shape) {
    const expression = shape.get(name);
    return (
      expression && { reference: translator.value(expression, place), expression, constant: constantValue(expression) }
    );
  }
  if (!inputKeys(translator.facts, place, inputs).includes(name)) return undefined;
  return { reference: `${translator.value(inputs, place)}[${quoteString(name)}]`, expression: inputs };
}

/**
 * The argument for a sensitive variable, whose value the job is told of. It is marked here, since the engines validate a
 * module's variable before they mark it, and would print the value if that fails.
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
