import stringWidth from 'string-width';
import type { Diagnostic } from '#contracts';
import { printable, printableLines, someOf } from './printable.js';
import { bold, paragraphs, red, yellow } from './text.js';

type PlacedDiagnostic = Diagnostic & { deployment?: string };

const characters = new Intl.Segmenter();

/** Each distinct diagnostic once, with all the places that it came from. Errors come last, nearest the prompt. */
export function renderDiagnostics(diagnostics: readonly PlacedDiagnostic[]): string[] {
  const groups = new Map<string, [PlacedDiagnostic, ...PlacedDiagnostic[]]>();
  for (const diagnostic of diagnostics) {
    const { severity, summary, detail, range } = diagnostic;
    const key = JSON.stringify([severity, summary, detail, range?.filename, range?.start.line, range?.start.column]);
    const group = groups.get(key);
    if (group) group.push(diagnostic);
    else groups.set(key, [diagnostic]);
  }
  const isError = ([{ severity }]: [Diagnostic, ...Diagnostic[]]): number => Number(severity === 'error');
  const ordered = [...groups.values()].sort((a, b) => isError(a) - isError(b));
  return paragraphs(ordered.map((group) => renderDiagnostic(group[0], group)));
}

function renderDiagnostic(diagnostic: Diagnostic, occurrences: readonly PlacedDiagnostic[]): string[] {
  const [label, colour] = diagnostic.severity === 'error' ? ['Error:', red] : ['Warning:', yellow];
  const [summary = '', ...moreSummary] = printableLines(diagnostic.summary);
  return [
    `${bold(colour(label))} ${bold(summary)}`,
    ...moreSummary,
    ...placeLines(occurrences),
    ...sourceLines(diagnostic, colour),
    ...(diagnostic.detail ? printableLines(diagnostic.detail.trimEnd()) : []),
  ];
}

function placeLines(occurrences: readonly PlacedDiagnostic[]): string[] {
  const distinct = (field: 'deployment' | 'component' | 'resource'): string[] => [
    ...new Set(occurrences.flatMap((each) => each[field] ?? [])),
  ];
  const [deployments, components, resources] = [distinct('deployment'), distinct('component'), distinct('resource')];
  const parts = [
    resources.length > 0 && `with ${someOf(resources)}`,
    components.length > 0 && `in ${someOf(components)}`,
    deployments.length > 0 && `in deployment${deployments.length > 1 ? 's' : ''} ${someOf(deployments)}`,
  ].filter(Boolean);
  return parts.length > 0 ? [`  ${parts.join(', ')}`] : [];
}

function sourceLines({ range, excerpt }: Diagnostic, colour: (text: string) => string): string[] {
  if (!range) return [];
  const { filename, start, end } = range;
  const context = excerpt?.context ? `, in ${printable(excerpt.context)}` : '';
  const lines = excerpt?.lines ?? [];
  const digits = String(start.line + lines.length - 1).length;
  const numbered = lines.map((line, index) => `  ${String(start.line + index).padStart(digits)}: ${sourceText(line)}`);
  if (lines[0] !== undefined) {
    const marks = underline(lines[0], start.column, end.line === start.line ? end.column : Infinity);
    numbered.splice(1, 0, ' '.repeat(digits + 4) + marks.replace(/\^+/, colour));
  }
  return [`  on ${printable(filename)} line ${start.line}${context}${lines.length > 0 ? ':' : ''}`, ...numbered];
}

function underline(line: string, startColumn: number, endColumn: number): string {
  const all = Array.from(characters.segment(line), ({ segment }) => segment);
  const width = (from: number, to: number): number => stringWidth(sourceText(all.slice(from, to).join('')));
  return ' '.repeat(width(0, startColumn - 1)) + '^'.repeat(Math.max(1, width(startColumn - 1, endColumn - 1)));
}

function sourceText(text: string): string {
  return printable(text.replace(/\r$/, '').replaceAll('\t', '  '));
}
