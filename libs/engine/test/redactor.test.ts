import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Redactor } from '../src/redactor.js';

const SECRET = 'pa"ss<wörd>/${x}+secret';

function knowing(...secrets: string[]) {
  const redactor = new Redactor();
  redactor.learn(secrets);
  return redactor;
}

it.each([
  ['as it is', SECRET],
  ['in JSON', JSON.stringify(SECRET).slice(1, -1)],
  ["in Go's JSON", 'pa\\"ss\\u003cwörd\\u003e/${x}+secret'],
  ['in HCL', 'pa\\"ss<wörd>/$${x}+secret'],
  ['in a URL', encodeURIComponent(SECRET)],
  ['in base64', Buffer.from(SECRET).toString('base64')],
])('redacts a secret %s', (_, printed) => {
  expect(knowing(SECRET).redact(`got ${printed} here`)).toBe('got (redacted) here');
});

it.each(['', 'u:', 'use:'])('redacts a secret inside a longer base64 text, after "%s"', (before) => {
  const encoded = Buffer.from(`${before}${SECRET}\n`).toString('base64url');
  expect(knowing(SECRET).redact(encoded)).toMatch(/^.{0,6}\(redacted\).{0,3}$/);
});

it('shows at most three characters of a secret, however lines split it', () => {
  const secret = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
  const property = fc.property(fc.array(fc.boolean(), { minLength: 26, maxLength: 26 }), (breaks) => {
    const printed = secret.replace(/./g, (letter, index) => (breaks[index] ? `${letter}\r\n` : letter));
    expect(knowing(secret).redact(`key ${printed} end`)).toMatch(/^key [^D-Z]* end$/);
  });
  fc.assert(property, { seed: 1 });
});

it('redacts each line of a secret that has several', () => {
  expect(knowing('first line\nsecond line').redact('> second line <')).toBe('> (redacted) <');
});

it('redacts overlapping secrets as one', () => {
  expect(knowing('abcdefgh', 'efghijkl').redact('-abcdefghijkl-')).toBe('-(redacted)-');
});

it('leaves short strings and other text alone', () => {
  expect(knowing('true', SECRET).redact('true\n\npa')).toBe('true\n\npa');
});
