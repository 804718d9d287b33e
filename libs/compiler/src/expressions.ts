import { type Expression, type ExpressionOf, referencesIn, walk } from '#hcl';
import { type ProviderRequirement, type StackDeclarations, type Target, targetOf } from '#stacks';
import type { Edit } from './code.js';
import { type Place, placeId } from './scope.js';

const targetsByExpression = new WeakMap<Expression, Target[]>();

export function targetsIn(expression: Expression): Target[] {
  const targets =
    targetsByExpression.get(expression) ?? referencesIn(expression).flatMap((each) => targetOf(each) ?? []);
  targetsByExpression.set(expression, targets);
  return targets;
}

/** Tells apart the evaluations of one configuration's expressions, also from one process to the next. */
export function expressionId({ source, start, end }: Expression, place: Place): string {
  return `${placeId(place)} ${source.locate(start, start).filename}:${start}-${end}`;
}

/** The calls of some of the engines' own functions, which may also be named as in `core::file`. */
export function callsOf(expression: Expression, names: readonly string[]): ExpressionOf<'call'>[] {
  return [...walk(expression)].flatMap((node) =>
    node.kind === 'call' && names.includes(node.name.replace(/^core::/, '')) ? [node] : [],
  );
}

/** What an expression passes to `sensitive()`. */
export function sensitiveArguments(expression: Expression): Expression[] {
  return [...walk(expression)].flatMap((node) =>
    node.kind === 'call' && node.name === 'sensitive' ? node.arguments : [],
  );
}

/** Whether a part of an expression means the same outside it, as it does unless it reads a loop's variable. */
export function standsAlone(part: Expression, whole: Expression): boolean {
  const free = new Set(referencesIn(whole).map(({ root }) => root));
  return referencesIn(part).every(({ root }) => free.has(root));
}

/** Gives each provider function the local name that its provider has in the generated module. */
export function providerFunctionEdits(
  expression: Expression,
  { requiredProviders }: StackDeclarations,
  localName: (requirement: ProviderRequirement) => string,
): Edit[] {
  return [...walk(expression)].flatMap((node) => {
    if (node.kind !== 'call') return [];
    const [namespace, provider = '', name] = node.name.split('::');
    const requirement = namespace === 'provider' ? requiredProviders.get(provider) : undefined;
    return requirement ? [{ span: node.nameSpan, text: `provider::${localName(requirement)}::${name}` }] : [];
  });
}
