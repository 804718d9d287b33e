import { REDACTED } from '../redactor.js';

const SECRET_WORD = 'token|secret|passw(?:or)?d|credential|authorization|signature|cookie|accessor|lease|key';

/** Each keeps its first group. */
const SHAPES = [
  /()\beyJ[\w-]{8,}\.[\w.-]+/g,
  /(:\/\/)[^\s/@]+(?=@)/g,
  // Of a query or a form, only the names.
  /([?&][\w.%-]+=)[^&\s"]+/g,
  /(\b(?:Bearer|Basic) )[\w.+/=~-]{8,}/g,
  new RegExp(String.raw`((?:${SECRET_WORD})[\w-]{0,20}(?:\\?["'])? ?[:=>] ?)(?:"[^"]*"?|[^\s<,]+)`, 'gi'),
  /()\b(?:A[KS]IA[A-Z\d]{16}|hv[sbr]\.[\w-]+|[\da-f]{32,})\b/g,
];

const TOKEN_CHARACTERS = /[\w+/-]{20,}={0,2}/g;

/** Takes out what looks like a credential: those that a provider obtains are not known to the worker. */
export function withoutCredentials(text: string): string {
  const byShape = SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${REDACTED}`), text);
  return byShape.replace(TOKEN_CHARACTERS, (run) => (run.split(/[/_-]/).some(looksRandom) ? REDACTED : run));
}

/** Names change between capitals, small letters and digits only where a word starts. */
function looksRandom(part: string): boolean {
  // As in the id of a subnet. Longer hex is gone already.
  if (/^[\da-f]*$/.test(part)) return false;
  const runs = part.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  return part.length >= 10 && part.length / runs.length < 3.5;
}
