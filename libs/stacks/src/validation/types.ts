import { constantString, type Expression, expressionsIn, referencesIn, textOf, walk } from '#hcl';
import { didYouMean, type Report } from '../diagnostics.js';
import { keyName } from '../loading/body.js';
import type { StackDeclarations, VariableBlock } from '../model.js';
import { targetOf } from '../target.js';
import { checkDeclared, checkProviderFunctions } from './references.js';

const KEYWORDS = ['string', 'number', 'bool', 'any'];
const COLLECTIONS = ['list', 'set', 'map'];
const CONSTRUCTORS = [...COLLECTIONS, 'object', 'tuple', 'providerconfig'];

/** The type of each attribute, if the type is `object({…})`. */
export function attributeTypes(type: Expression): Map<string, Expression> | undefined {
  const [shape] = type.kind === 'call' && type.name === 'object' ? type.arguments : [];
  if (shape?.kind !== 'object') return undefined;
  return new Map(
    shape.items.map(({ key, value }) => {
      const [optional] = value.kind === 'call' && value.name === 'optional' ? value.arguments : [];
      return [keyName(key) ?? '', optional ?? value];
    }),
  );
}

/** `string` for `string`, and `list` for `list(string)`. */
export function typeName(type: Expression | undefined): string | undefined {
  return type?.kind === 'variable' || type?.kind === 'call' ? type.name : undefined;
}

/** For the type of a stack's variable or output. */
export function mayHoldProvider(type: Expression): boolean {
  return [...walk(type)].some((node) => ['providerconfig', 'any'].includes(typeName(node) ?? ''));
}

export function checkType(type: Expression, stack: StackDeclarations, report: Report): void {
  const name = typeName(type) ?? '';
  const [inner] = type.kind === 'call' && type.arguments.length === 1 ? type.arguments : [];
  // Null stands in for a missing type, which has its own error.
  if (type.kind === 'null' || (type.kind === 'variable' && KEYWORDS.includes(name))) return;
  if (name === 'providerconfig' && inner) {
    checkDeclared({ name: textOf(inner), span: inner }, 'required provider', stack.requiredProviders, report);
    return;
  }

  const parts = inner && partsOf(name, inner, type);
  if (parts) {
    for (const part of parts) checkType(part, stack, report);
    return;
  }
  const misspelt = [...KEYWORDS, ...CONSTRUCTORS].includes(name)
    ? ''
    : didYouMean(name, [...KEYWORDS, ...CONSTRUCTORS]);
  const wayOut = misspelt || ' Write one such as string, list(number) or object({ name = string }), with no quotes.';
  report.error(type, 'Invalid type', `${textOf(type)} is not a type.${wayOut}`);
}

function partsOf(name: string, inner: Expression, type: Expression): Iterable<Expression> | undefined {
  if (COLLECTIONS.includes(name)) return [inner];
  return name === 'tuple' && inner.kind === 'tuple' ? inner.items : attributeTypes(type)?.values();
}

export function checkVariable(variable: VariableBlock, stack: StackDeclarations, report: Report): void {
  checkType(variable.type, stack, report);
  for (const { root } of variable.default ? referencesIn(variable.default) : []) {
    const detail = 'A default is a constant. To compute a fallback, use null here and coalesce() in a local value.';
    report.error(root, 'Reference in a default', detail);
  }

  for (const expression of variable.validations.flatMap(({ body }) => expressionsIn(body))) {
    checkProviderFunctions(expression, stack, report);
    for (const reference of referencesIn(expression)) {
      const target = targetOf(reference);
      if (target?.kind === 'var' && target.name === variable.name) continue;
      const span = target?.span ?? reference.root;
      const detail = `A validation of this variable may refer only to var.${variable.name}, not to ${textOf(span)}. Check several values together in a component's module.`;
      report.error(span, 'Invalid reference in variable validation', detail);
    }
  }
}

/** Whether a literal can be seen not to convert to a type. The engine judges all else. */
export function plainlyMismatches(value: Expression, type: Expression): boolean {
  const name = typeName(type) ?? '';
  const text = constantString(value);
  if (value.kind === 'tuple') return ['string', 'number', 'bool', 'map', 'object'].includes(name);
  if (value.kind === 'object') return ['string', 'number', 'bool', 'list', 'set', 'tuple'].includes(name);
  if (text === undefined && value.kind !== 'number' && value.kind !== 'bool') return false;
  if (name === 'number') return text === undefined ? value.kind === 'bool' : !/\d|inf/i.test(text);
  if (name === 'bool') return text === undefined ? value.kind === 'number' : !/^(true|false|1|0)$/.test(text);
  return CONSTRUCTORS.includes(name);
}
