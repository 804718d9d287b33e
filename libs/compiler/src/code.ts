import { quoteString, rangeOf, type Span, textOf } from '#hcl';
import type { Origin, OriginNote } from './source-map.js';

/** Generated HCL that records the span of user text behind each part. */
export type Code = string | readonly Code[] | Attributed;

interface Attributed {
  readonly span: Span;
  readonly note: OriginNote;
  readonly content: Code;
}

export interface Edit {
  readonly span: Span;
  readonly text: string;
}

export function code(strings: TemplateStringsArray, ...parts: Code[]): Code {
  return strings.flatMap((text, index) => [text, parts[index] ?? '']);
}

export function lines(items: Iterable<Code>): Code {
  return [...items].map((item) => [item, '\n']);
}

export function objectCode(entries: Iterable<readonly [string, Code]>): Code {
  return code`{\n${lines([...entries].map(([key, value]) => code`${quoteString(key)} = ${value}`))}}`;
}

export function tupleCode(items: readonly Code[]): Code {
  return code`[${items.map((item) => [item, ', '])}]`;
}

/** Diagnostics about these lines are shown at the span. */
export function attributed(span: Span, content: Code, note: OriginNote = {}): Code {
  return { span, note, content };
}

export function isWithin(inner: Span, outer: Span): boolean {
  return inner.source === outer.source && outer.start <= inner.start && inner.end <= outer.end;
}

export function editedText(span: Span, edits: readonly Edit[]): string {
  let text = textOf(span);
  for (const edit of edits.toSorted((a, b) => b.span.start - a.span.start || b.span.end - a.span.end)) {
    text = text.slice(0, edit.span.start - span.start) + edit.text + text.slice(edit.span.end - span.start);
  }
  return text;
}

/** The user's own expression, on lines of its own so that positions within it carry over. */
export function quoted(span: Span, edits: readonly Edit[] = []): Code {
  return code`(\n${attributed(span, editedText(span, edits), { exact: span.source.verbatim })}\n)`;
}

export function render(content: Code): { text: string; origins: Origin[] } {
  const pieces: string[] = [];
  const origins: Origin[] = [];
  let line = 1;

  function write(part: Code): void {
    if (typeof part === 'string') {
      pieces.push(part);
      line += part.split('\n').length - 1;
    } else if ('span' in part) {
      const firstLine = line;
      write(part.content);
      origins.push({ firstLine, lastLine: line, range: rangeOf(part.span), ...part.note });
    } else {
      part.forEach(write);
    }
  }

  write(content);
  return { text: pieces.join(''), origins };
}
