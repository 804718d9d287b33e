import { unicodeEscape } from '#hcl';

/** A shorter string is too likely to be a part of an ordinary word or number. */
export const MIN_SECRET_LENGTH = 6;

const JWT = /^eyJ[\w-]+\.[\w-]+\.([\w-]+)$/;

/** What each of the usual percent-encoders leaves alone, besides letters and digits. */
const URL_SAFE = [
  '-_.~', // RFC 3986, and Go's QueryEscape
  '-_.~$&+=:@', // Go's PathEscape
  '-_.~$&+,/:;=@', // the path of a URL in Go
  '-_.~$&+,;=', // its user and password
  "-_.~!*'()", // encodeURIComponent
  '-_.*', // forms
].map((safe) => new RegExp(`[^A-Za-z0-9${safe.replace('-', '\\-')}]`, 'gu'));

const GO_ESCAPES: Record<string, string> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '"': '\\"',
  '\\': '\\\\',
};

/** The ways in which a secret may be printed: whole, or in a part that reveals as much. */
export function formsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/);
  const parts = [lines.join(''), ...lines.map((line) => line.trim()), JWT.exec(secret)?.[1] ?? ''];
  const wholes = [secret, ...membersOf(secret).filter(isLong)];
  return [...parts, ...wholes.flatMap(encodingsOf)].filter(isLong);
}

/** The ways in which a whole secret may be printed. A short one has no form that can be recognised within other text. */
export function encodingsOf(secret: string): string[] {
  if (!isLong(secret.trim())) return [];
  const bytes = Buffer.from(secret);
  return [...escapedForms(secret), ...byteForms(bytes), ...embeddedBase64(bytes)].filter(isLong);
}

/** The forms of a short secret, which count only as whole words. */
export function wordsOf(secret: string): string[] {
  const word = secret.trim();
  // A separator, such as "-" or "://", is no word.
  if (isLong(word) || (word.length < 4 && !/[\p{L}\p{N}]/u.test(word))) return [];
  // The hex of a character or two is just another number.
  return [word, ...escapedForms(secret), ...byteForms(Buffer.from(secret)).filter((form) => !/^\d{1,4}$/.test(form))];
}

function isLong(text: string): boolean {
  return text.length >= MIN_SECRET_LENGTH;
}

/** The strings in a secret that is a JSON document, as those of secret stores often are. */
function membersOf(secret: string): string[] {
  if (!/^\s*[{[]/.test(secret)) return [];
  const members: string[] = [];
  try {
    JSON.parse(secret, (_, value: unknown) => typeof value === 'string' && members.push(value));
  } catch {
    // It only looked like one.
  }
  return members;
}

function escapedForms(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  const asciiJson = [json, goJson].map((form) => form.replace(/[\u0080-\uffff]/g, unicodeEscape));
  const quoted = goQuoted(secret);
  const percent = URL_SAFE.map((unsafe) => secret.replace(unsafe, percentEscape));
  return [
    secret,
    json,
    goJson,
    ...asciiJson,
    ...asciiJson.map((form) => form.replace(/(?<=\\u)[\da-f]{4}/g, (digits) => digits.toUpperCase())),
    // As HCL quotes it.
    ...[json, quoted].map((form) => form.replace(/[$%](?=\{)/g, '$&$&')),
    quoted,
    quoted.replace(/\P{ASCII}/gu, goEscape),
    // An error that quotes a request's body, or another error.
    ...[json, goJson, quoted].map(goQuoted),
    ...percent,
    ...percent.map((form) => form.replaceAll('%20', '+')),
  ];
}

/** As `%q` prints it, without the quotes. */
function goQuoted(text: string): string {
  return text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, goEscape);
}

function goEscape(character: string): string {
  const point = character.codePointAt(0) ?? 0;
  const [letter, digits] = point < 0x80 ? ['x', 2] : point < 0x10000 ? ['u', 4] : ['U', 8];
  return GO_ESCAPES[character] ?? `\\${letter}${point.toString(16).padStart(digits, '0')}`;
}

function percentEscape(character: string): string {
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
}

function byteForms(bytes: Buffer): string[] {
  const [hex, base64] = [bytes.toString('hex'), bytes.toString('base64')];
  return [hex, hex.toUpperCase(), base64, urlSafe(base64)];
}

/** Inside a longer text, a secret is encoded in one of three ways, and shares its outer characters with its neighbours. */
function embeddedBase64(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const form = Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
    return [form, urlSafe(form)];
  });
}

function urlSafe(base64: string): string {
  return base64.replaceAll('+', '-').replaceAll('/', '_');
}
