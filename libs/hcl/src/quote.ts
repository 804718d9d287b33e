// Line separators and direction overrides are legal as they are, but would mislead whoever reads the text.
const NEEDS_ESCAPE = /["\\\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]|[$%]\{/gu;

const ESCAPES: Record<string, string> = {
  '"': '\\"',
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '${': '$${',
  '%{': '%%{',
};

/** A string literal, on one line, whose value is exactly this text. */
export function quoteString(text: string): string {
  return `"${text.replace(NEEDS_ESCAPE, (found) => ESCAPES[found] ?? unicodeEscape(found))}"`;
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
