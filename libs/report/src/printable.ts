// The console imports this file as `#printable`, so it must not depend on Node or on a terminal.

// Bidirectional overrides are not control characters, but they too can disguise a line.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Text from a user or a server as one line that cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** The same for text of several lines, whose tabs are kept. */
export function printableLines(text: string): string[] {
  return text.split(/\r?\n/).map(printableWithTabs);
}

export function printableWithTabs(line: string): string {
  return line.split('\t').map(printable).join('\t');
}

/** The same JSON value: outside its strings, JSON has no control characters but white space. */
export function printableJson(json: string): string {
  return json.replace(UNPRINTABLE, (character) => (character in SHORT_ESCAPES ? character : escaped(character)));
}

export function quoted(text: string): string {
  return printable(JSON.stringify(text));
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** An attribute's name as HCL would have it. */
export function keyText(key: string): string {
  return /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) ? key : quoted(key);
}

export function someOf(names: readonly string[], shown = 5): string {
  const rest = names.length - shown;
  return names.slice(0, shown).map(printable).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** For a command that a message advises, which gets pasted into a shell. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : singleQuoted(text);
}

/** For a POSIX shell. */
export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function escaped(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** What a deployment has set for itself, such as `pool prod` and `at most 2 jobs at a time`. */
export function deploymentSettings(own: {
  pool: string | null;
  applyPool: string | null;
  concurrency: number | null;
}): string[] {
  return [
    ...(own.pool === null ? [] : [`pool ${own.pool}`]),
    ...(own.applyPool === null ? [] : [`applies on pool ${own.applyPool}`]),
    ...(own.concurrency === null ? [] : [`at most ${plural(own.concurrency, 'job')} at a time`]),
  ];
}
