import { childrenOf, textOf, walk, type Expression, type Reference, type Span } from '#hcl';
import { didYouMean, listOf, type Report } from '../diagnostics.js';
import type { StackDeclarations } from '../model.js';
import { targetOf, type Target, type TargetKind } from '../target.js';

type Names = ReadonlyMap<string, unknown>;

/** The references that one kind of file has. */
export interface Language {
  /** How each is written, by its root. */
  readonly forms: Partial<Record<TargetKind, string>>;
  /** What to do in place of a root that users know from elsewhere. */
  readonly foreign: ReadonlyMap<string, string>;
}

/** The target of a reference that is well formed for the language. Any other is reported. */
export function wellFormed(reference: Reference, { forms, foreign }: Language, report: Report): Target | undefined {
  const target = targetOf(reference);
  if (target && target.kind in forms) return target;

  const { root, steps } = reference;
  const span = steps[0]?.node ?? root;
  const form = Object.entries(forms).find(([kind]) => kind === root.name)?.[1];
  const roots = Object.keys(forms);
  const advice = form ? `Write it as ${form}.` : foreign.get(root.name);
  const guess =
    didYouMean(root.name, roots) || ` A reference starts with one of ${listOf(roots)}, and text needs quotes.`;
  const wayOut = advice ? ` ${advice}` : guess;
  report.error(span, 'Invalid reference', `${textOf(span)} means nothing here.${wayOut}`);
  return undefined;
}

export function checkDeclared(
  { name, span }: Pick<Target, 'name' | 'span'>,
  what: string,
  declared: Names,
  report: Report,
): boolean {
  if (declared.has(name)) return true;
  const wayOut = didYouMean(name, declared.keys()) || ' Declare it, or correct the name.';
  report.error(span, `Reference to undeclared ${what}`, `There is no ${what} "${name}".${wayOut}`);
  return false;
}

/**
 * Reports an attribute that does not exist. The engine lets `try` and `can` catch that, and overlooks it in
 * a part of the expression that it does not evaluate, so there it is no error.
 */
export function reportMissingAttribute(
  span: Span,
  within: readonly Expression[],
  message: { summary: string; detail: string },
  report: Report,
): void {
  const around = ancestorsOf(span, within);
  if (around.some((node) => node.kind === 'call' && (node.name === 'try' || node.name === 'can'))) return;
  if (around.some((node) => maySkip(node, span))) report.warn(span, message.summary, message.detail);
  else report.error(span, message.summary, message.detail);
}

export function checkProviderFunctions(
  expression: Expression,
  { requiredProviders }: StackDeclarations,
  report: Report,
): void {
  if (!textOf(expression).includes('::')) return;
  for (const node of walk(expression)) {
    if (node.kind !== 'call') continue;
    const [namespace, provider = '', name] = node.name.split('::');
    if (namespace !== 'provider' || name === undefined || requiredProviders.has(provider)) continue;
    const wayOut = didYouMean(provider, requiredProviders.keys()) || ' Add it there.';
    const detail = `${node.name} needs the provider "${provider}", which is not in required_providers.${wayOut}`;
    report.error(node.nameSpan, 'Function of an undeclared provider', detail);
  }
}

function ancestorsOf(span: Span, within: readonly Expression[]): Expression[] {
  const ancestors: Expression[] = [];
  const holder = (nodes: readonly Expression[]): Expression | undefined => nodes.find((node) => contains(node, span));
  for (let node = holder(within); node; node = holder(childrenOf(node))) ancestors.push(node);
  return ancestors;
}

function maySkip(node: Expression, span: Span): boolean {
  switch (node.kind) {
    case 'conditional':
      return !contains(node.condition, span);
    case 'for':
      return !contains(node.collection, span);
    case 'binary':
      return node.operator === '&&' || node.operator === '||';
    case 'template':
      return node.parts.some(({ kind }) => kind === 'if' || kind === 'for');
    default:
      return false;
  }
}

function contains(outer: Span, inner: Span): boolean {
  return outer.source === inner.source && outer.start <= inner.start && inner.end <= outer.end;
}
