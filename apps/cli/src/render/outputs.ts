import { LosslessNumber } from 'lossless-json';
import type { Outputs } from '#contracts';
import { indent, keyText, printable, printableLines, quoted } from '#report';

/** Sensitive values are hidden. */
export function renderOutputs(outputs: Outputs): string[] {
  return Object.entries(outputs).flatMap(([name, { sensitive, value }]) =>
    labelled(name, sensitive ? ['(sensitive value)'] : renderValue(value)),
  );
}

export function renderValue(value: unknown): string[] {
  if (typeof value === 'string') {
    const isHeredoc = value.endsWith('\n') && value.trimEnd().includes('\n');
    return isHeredoc ? ['<<-EOT', ...indent(printableLines(value.slice(0, -1)), 2), 'EOT'] : [quoted(value)];
  }
  if (Array.isArray(value)) {
    const items = value.map(renderValue).flatMap((lines) => lines.with(-1, `${lines.at(-1)},`));
    return enclose('[', items, ']');
  }
  if (!isCollection(value)) return [printable(String(value))];
  const entries = Object.entries(value).flatMap(([key, item]) => labelled(key, renderValue(item)));
  return enclose('{', entries, '}');
}

export function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !(value instanceof LosslessNumber);
}

function labelled(key: string, [first, ...rest]: readonly string[]): string[] {
  return [`${keyText(key)} = ${first}`, ...rest];
}

function enclose(opening: string, lines: readonly string[], closing: string): string[] {
  return lines.length === 0 ? [opening + closing] : [opening, ...indent(lines, 2), closing];
}
