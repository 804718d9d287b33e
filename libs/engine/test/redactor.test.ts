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

// The forms are written out as Go's encoders define them.
it.each([
  ['QueryEscape', 'a b*c~d/e:f', 'a+b%2Ac~d%2Fe%3Af'],
  ['PathEscape', 'a b*c~d/e:f', 'a%20b%2Ac~d%2Fe:f'],
  ["a URL's path", 'a b*c~d/e:f', 'a%20b%2Ac~d/e:f'],
  ["a URL's password", 'a b$c~d/e:f', 'a%20b$c~d%2Fe%3Af'],
  ["JSON's escapes", 'pä<ss😀word', 'p\\u00e4\\u003css\\ud83d\\ude00word'],
  ['%q', 'pa\x01ss\x07"wö\u00a0rd', 'pa\\x01ss\\a\\"wö\\u00a0rd'],
  ['%+q', 'pä"ss😀word', 'p\\u00e4\\"ss\\U0001f600word'],
  ['%q of JSON', 'pass"word', 'pass\\\\\\"word'],
  ['%x', 'secret?', '7365637265743f'],
  ['%X', 'secret?', '7365637265743F'],
  ["a JWT's signature", 'eyJhbGci.eyJzdWIi.c2lnbmF0dXJl', 'c2lnbmF0dXJl'],
  ['a member of a JSON document', '{"password":"in-the-document"}', 'in-the-document'],
])('redacts a secret as %s', (_, secret, printed) => {
  expect(knowing(secret).redact(`got ${printed} here`)).toBe('got (redacted) here');
});

it.each([
  ['app', 'user "app" at app:app@db, ?p=app&q%3Dapp a\\napp', 'user "#" at #:#@db, ?p=#&q%3D# a\\n#'],
  ['app', 'apply my_app happy', 'apply my_app happy'],
  ['app', 'var.app of module.app.aws_vpc.app["app"] is app', 'var.app of module.app.aws_vpc.app["app"] is #'],
  ['app', 'at ../app/main.tf:3,1-5', 'at ../app/main.tf:3,1-5'],
  ['1', 'pin 1. aws_vpc.a[1] main.tf:1,1-1,9 127.0.0.1 1.5 11', 'pin #. aws_vpc.a[1] main.tf:1,1-1,9 127.0.0.1 1.5 11'],
  ['a b', 'a+b a%20b 612062', '# # #'],
  ['error', 'Plugin error', 'Plugin error'],
  ['-', 'a - b', 'a - b'],
  ['', 'a  b', 'a  b'],
])('redacts the short secret "%s" only as a word of its own in: %s', (secret, text, expected) => {
  expect(knowing(secret).redact(text)).toBe(expected.replaceAll('#', '(redacted)'));
});

it('leaves other text alone', () => {
  expect(knowing('true', SECRET).redact('untrue\n\npa')).toBe('untrue\n\npa');
});

it('leaves an id alone that only ends as a secret begins', () => {
  expect(knowing('1234-secret').redactId('i-001234')).toBe('i-001234');
});
