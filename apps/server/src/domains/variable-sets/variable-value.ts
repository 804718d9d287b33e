import { ProblemError, type SetVariable, type VariableCategory } from '#contracts';
import { constantValue, parseExpression, type Value } from '#hcl';

/** No message quotes the text, which is probably a secret. */
export function variableValue({ value, hcl }: SetVariable, category: VariableCategory): Value {
  if (!hcl) return { kind: 'string', value };
  if (category === 'env') {
    throw new ProblemError('invalid_request', 'An env variable is always a string. Leave out "hcl".');
  }
  const { expression, problems } = parseExpression(value, 'value');
  const constant = expression && problems.length === 0 ? constantValue(expression) : undefined;
  if (constant) return constant;
  throw new ProblemError(
    'invalid_request',
    'With "hcl", the value must be a constant such as ["a", "b"] or { size = 2 }, without references, functions or ' +
      'operators. To store it as a string, leave out "hcl".',
  );
}
