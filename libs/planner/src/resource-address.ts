import { constantString, type Expression, parseExpression, quoteString } from '#hcl';

export interface ResourceAddress {
  /** None if the text names only a resource. */
  readonly component?: string;
  /** Within the component's module. */
  readonly resource: string;
}

/** Splits `component.app["eu"].module.db.aws_db_instance.main[0]`. Undefined if the text is no address. */
export function parseResourceAddress(text: string): ResourceAddress | undefined {
  const steps = stepsIn(text);
  if (!steps) return undefined;
  let end = 0;
  while (steps[end] === 'stack') end += 2;
  end = steps[end] === 'component' ? end + 2 : 0;
  if (steps.length - end < 2) return undefined;
  return { component: steps.slice(0, end).join('.') || undefined, resource: steps.slice(end).join('.') };
}

/** One spelling for each address, however its keys were escaped. */
export function canonicalAddress(text: string): string | undefined {
  return stepsIn(text)?.join('.');
}

function stepsIn(text: string): string[] | undefined {
  const { expression } = parseExpression(text, 'address');
  return expression && stepsOf(expression);
}

function stepsOf(node: Expression): string[] | undefined {
  if (node.kind === 'variable') return [node.name];
  if (node.kind === 'attribute') return stepsOf(node.target)?.concat(node.name);
  if (node.kind !== 'index') return undefined;
  const steps = stepsOf(node.target);
  const key = keyText(node.key);
  return steps && key !== undefined ? [...steps.slice(0, -1), `${steps.at(-1)}[${key}]`] : undefined;
}

function keyText(key: Expression): string | undefined {
  if (key.kind === 'number') return key.value;
  const text = constantString(key);
  return text === undefined ? undefined : quoteString(text);
}
