import { z } from 'zod';
import type { PolicyContent, PolicyMessage } from '#contracts';

const MAX_MESSAGES = 100;
const PREFIX = /^(deny|violation|warn)(_|$)/;

/** For each package: the values of its rules that are defined, and its exceptions. */
const Answer = z.array(z.object({ rules: z.record(z.string(), z.unknown()), exceptions: z.array(z.unknown()) }));

/** One expression, valid in both syntaxes. It names the rules, since a whole package would evaluate its other rules too. */
export function queryFor({ rules }: PolicyContent): string {
  const packages = rules.map(({ namespace, names }) => {
    const values = `{name: value | name := ${JSON.stringify(names)}[_]; value := data.${namespace}[name]}`;
    return `{"rules": ${values}, "exceptions": [each | each := data.${namespace}.exception[_][_]]}`;
  });
  return `[${packages.join(', ')}]`;
}

/** Reads the query's value as Conftest would. Denials come first, so that the limit never cuts them all. */
export function messagesIn(value: unknown, { rules: packages }: PolicyContent): PolicyMessage[] {
  const all = Answer.length(packages.length)
    .parse(value)
    .flatMap(({ rules, exceptions }, index) =>
      Object.entries(rules)
        .filter(([name]) => !exceptions.includes(name.replace(PREFIX, '')))
        .flatMap(([name, result]) => messagesOfRule(`${packages[index]?.namespace}.${name}`, name, result)),
    )
    .toSorted((a, b) => a.level.localeCompare(b.level));
  const [firstCut, ...more] = all.slice(MAX_MESSAGES);
  const rest = firstCut ? [{ level: firstCut.level, message: `And ${more.length + 1} more.` }] : [];
  return [...all.slice(0, MAX_MESSAGES), ...rest];
}

function messagesOfRule(rule: string, name: string, result: unknown): PolicyMessage[] {
  const level = name.startsWith('warn') ? 'warn' : 'deny';
  // Conftest passes over values of other types. With a suffix they may be a helper's, but a bare `deny` means what it says.
  const isBare = !name.includes('_');
  return itemsOf(result, isBare).flatMap((item): PolicyMessage[] => {
    const message = isObject(item) ? item['msg'] : item;
    if (typeof message === 'string') return message === '' ? [] : [{ level, rule, message }];
    if (isObject(item))
      return [{ level: 'error', rule, message: 'The rule gave an object without a string in "msg".' }];
    return isBare ? [{ level, rule, message: `The rule gave ${JSON.stringify(item)}.` }] : [];
  });
}

function itemsOf(result: unknown, isBare: boolean): unknown[] {
  if (Array.isArray(result)) return result;
  // `deny[msg] if …`, a half-converted rule, makes an object with the messages as its keys.
  if (isObject(result) && Object.values(result).every((each) => each === true)) return Object.keys(result);
  return isBare && result !== false && result !== null ? [result] : [];
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
