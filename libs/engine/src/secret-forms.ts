/** A shorter string is too likely to be an ordinary word or number. */
export const MIN_SECRET_LENGTH = 6;

/** The ways in which a secret may be printed, each without line breaks. */
export function formsOf(secret: string): string[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
  const json = JSON.stringify(secret).slice(1, -1);
  const lines = secret.split(/[\r\n]+/);
  const base64 = base64Forms(Buffer.from(secret));
  return [
    lines.join(''),
    ...lines.map((line) => line.trim()),
    json,
    // Go's encoder escapes more than it must.
    json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`),
    json.replace(/[$%](?=\{)/g, '$&$&'),
    new URLSearchParams({ _: secret }).toString().slice('_='.length),
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
  ].filter((form) => form.length >= MIN_SECRET_LENGTH);
}

/** Inside a longer text, a secret is encoded in one of three ways, and shares its outer characters with its neighbours. */
function base64Forms(bytes: Buffer): string[] {
  const embedded = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...embedded];
}
