import type { Diagnostic } from '#contracts';
import { quoteString, rangeOf } from '#hcl';
import { describeBlock } from './loading/body.js';
import { parseFile } from './loading/files.js';

type Texts = ReadonlyMap<string, string>;

interface Outline {
  readonly lines: readonly string[];
  readonly blocks: readonly { readonly first: number; readonly last: number; readonly title: string }[];
}

const MAX_LINES = 5;
/** Generated JSON is often one line, which every diagnostic in it would otherwise repeat whole. */
const MAX_LINE_LENGTH = 1000;

const URL_CREDENTIALS = /(?<=:\/\/)(?!git@)[^\s"/]+(?=@)|(?<=[?&]sshkey=)[^\s"&]+/g;

const outlines = new WeakMap<Texts, Map<string, Outline>>();

/** Adds the lines that a diagnostic points at, and the top-level block that holds them. */
export function withExcerpt(diagnostic: Diagnostic, texts: Texts, secrets: readonly string[] = []): Diagnostic {
  const { range } = diagnostic;
  const outline = range && outlineOf(range.filename, texts);
  if (!range || !outline) return diagnostic;

  const { line } = range.start;
  const lines = outline.lines
    .slice(line - 1, Math.min(range.end.line, line - 1 + MAX_LINES))
    .map((text) => withoutSecrets(withoutCredentials(text), secrets).slice(0, MAX_LINE_LENGTH));
  const [block, ...others] = outline.blocks.filter(({ first, last }) => first <= line && line <= last);
  return { ...diagnostic, excerpt: block && others.length === 0 ? { lines, context: block.title } : { lines } };
}

/** A source's URL may hold a password or a key. The mask is as long as what it hides, so that columns still match. */
function withoutCredentials(line: string): string {
  return line.replace(URL_CREDENTIALS, (secret) => '*'.repeat(secret.length));
}

/** Masks a string literal, or a line of a heredoc, that is a secret. */
function withoutSecrets(line: string, secrets: readonly string[]): string {
  const mask = (text: string): string => '*'.repeat(text.length);
  const heredocLines = secrets.filter((secret) => secret.endsWith('\n')).flatMap((secret) => secret.split('\n'));
  if (heredocLines.some((each) => each.trim() === line.trim())) return line.replace(/\S.*/, mask);
  return secrets.reduce(
    (text, secret) => text.replaceAll(quoteString(secret), (literal) => `"${mask(literal.slice(2))}"`),
    line,
  );
}

function outlineOf(filename: string, texts: Texts): Outline | undefined {
  const text = texts.get(filename);
  if (text === undefined) return undefined;
  const known = outlines.get(texts) ?? new Map<string, Outline>();
  const outline = known.get(filename) ?? readOutline(text, filename);
  outlines.set(texts, known.set(filename, outline));
  return outline;
}

function readOutline(text: string, filename: string): Outline {
  const blocks = (parseFile(text, filename).body?.blocks ?? []).map((block) => {
    const { start, end } = rangeOf(block);
    return { first: start.line, last: end.line, title: describeBlock(block) };
  });
  return { lines: text.split(/\r?\n/), blocks };
}
