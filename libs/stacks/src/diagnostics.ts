import { posix } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import type { Diagnostic } from '#contracts';
import { rangeOf, type Span } from '#hcl';
import type { Folder } from './source-tree.js';

export function diagnosticAt(
  span: Span,
  summary: string,
  detail: string,
  severity: Diagnostic['severity'] = 'error',
): Diagnostic {
  return { severity, summary, detail, range: rangeOf(span) };
}

/** The name that ranges give a file of this folder. */
export function filenameIn(folder: Folder, file: string): string {
  const path = posix.join(folder.path, file);
  return folder.package ? `${folder.package.label}//${path}` : path;
}

/** Where a span starts, in words that fit into a message. */
export function placeOf(span: Span): string {
  const { filename, start } = rangeOf(span);
  return `${filename} line ${start.line}`;
}

/** Gathers diagnostics, so that one pass reports every problem. */
export class Report {
  readonly #distinct = new Map<string, Diagnostic>();

  get diagnostics(): Diagnostic[] {
    return [...this.#distinct.values()];
  }

  /** A folder that is used twice shows the same problem twice. It is reported once. */
  add(diagnostic: Diagnostic): void {
    this.#distinct.set(JSON.stringify(diagnostic), diagnostic);
  }

  error(span: Span, summary: string, detail: string): void {
    this.add(diagnosticAt(span, summary, detail));
  }

  warn(span: Span, summary: string, detail: string): void {
    this.add(diagnosticAt(span, summary, detail, 'warning'));
  }
}

/** A sentence to append to a message, or nothing if no candidate is near enough to be the name meant. */
export function didYouMean(name: string, candidates: Iterable<string>, show = quoted): string {
  const names = [...candidates];
  if (names.length === 0) return '';
  const nearest = closest(name, names);
  const tolerance = Math.min(3, Math.ceil(name.length / 2));
  return distance(name, nearest) <= tolerance ? ` Did you mean ${show(nearest)}?` : '';
}

const conjunction = new Intl.ListFormat('en-GB');

export function listOf(words: Iterable<string>): string {
  return conjunction.format(words);
}

export function quoted(name: string): string {
  return `"${name}"`;
}
