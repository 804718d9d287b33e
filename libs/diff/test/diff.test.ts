import fc from 'fast-check';
import { parse } from 'lossless-json';
import { describe, expect, it } from 'vitest';
import type { Diff } from '#contracts';
import { diffOutput, diffResource, diffValues } from '#diff';

const SIGNS = { create: '+', delete: '-', update: '~', 'no-op': '' };

function show(diff: Diff): string {
  const sign = SIGNS[diff.action] + (diff.forcesReplacement ? '!' : '');
  if (diff.kind === 'swap') return `${sign}(${show(diff.before)} ${show(diff.after)})`;
  if (diff.kind === 'list') return `${sign}[${diff.items.map(show).join(' ')}]`;
  if (diff.kind === 'object')
    return `${sign}{${diff.entries.map(({ key, diff }) => `${key}:${show(diff)}`).join(' ')}}`;
  const sides = [diff.before, diff.after].flatMap((side) => (side ? ['text' in side ? side.text : side.kind] : []));
  return sign + (diff.action === 'no-op' ? sides[0] : sides.join('>'));
}

const json = (text: string, masks = {}) => ({ value: parse(text), ...masks });
const resource = (sides: Partial<Parameters<typeof diffResource>[0]>) =>
  show(diffResource({ replacePaths: [], writeOnly: [], secrets: new Set(), ...sides }));

describe('lists', () => {
  it.each([
    ['["a","b","c"]', '["x","a","c","d"]', '~[+x a -b c +d]'],
    ['["a","b","c"]', '["a","x","c"]', '~[a ~b>x c]'],
    ['[{"n":1},{"n":2}]', '[{"n":1},{"n":3},{"n":4}]', '~[{n:1} ~{n:~2>3} +{n:+4}]'],
    ['[9007199254740992]', '[9007199254740993]', '~[~9007199254740992>9007199254740993]'],
    ['[]', '[]', '[]'],
  ])('aligns %s with %s', (before, after, expected) => {
    expect(show(diffOutput(json(before), json(after)))).toBe(expected);
  });

  it('keeps every item of both sides in order', () => {
    const list = fc.array(fc.constantFrom('a', 'b', 'c'));
    const property = fc.property(list, list, (before, after) => {
      const { items } = diffOutput({ value: before }, { value: after }) as any;
      const side = (name: string) => items.flatMap((item: any) => item[name]?.text ?? []);
      expect([side('before'), side('after')]).toEqual([before, after]);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('resources', () => {
  it('leaves out unset attributes, and shows unknown and write-only ones', () => {
    const after = json('{"name":"a","unset":null,"key_wo":null}', { unknown: { id: true } });
    expect(resource({ after, writeOnly: ['key_wo'] })).toBe('+{id:+unknown key_wo:+write-only name:+a}');
  });

  it('marks what forces a replacement, also where the path ends inside an unknown', () => {
    const before = json('{"disks":[{"size":1}],"tags":{"a":"x"}}');
    const after = json('{"disks":[{"size":2}]}', { unknown: { tags: true } });
    expect(
      resource({
        before,
        after,
        replacePaths: [
          ['disks', '0', 'size'],
          ['tags', 'a'],
        ],
      }),
    ).toBe('~{disks:~[~{size:~!1>2}] tags:~!(-{a:-x} +unknown)}');
  });

  it('conceals both sides of a value that is sensitive on either, and still tells whether it changes', () => {
    const before = json('{"a":{"k":"x"},"b":"same","c":"old"}', { sensitive: { b: true, c: true } });
    const after = json('{"a":{"k":"x"},"b":"same","c":"new"}', { sensitive: { a: true, b: true, c: true } });
    expect(resource({ before, after })).toBe('~{a:~sensitive>sensitive b:sensitive c:~sensitive>sensitive}');
  });

  it('conceals an unmarked copy of a secret', () => {
    expect(resource({ before: json('{"copy":["hunter2"]}'), secrets: new Set(['hunter2']) })).toBe(
      '-{copy:-[-sensitive]}',
    );
  });

  it('treats names such as __proto__ and constructor as any other', () => {
    expect(resource({ after: json('{"__proto__":1,"constructor":2}', { unknown: {} }) })).toBe(
      '+{__proto__:+1 constructor:+2}',
    );
  });
});

it('compares typed values, and hides sensitive ones', () => {
  const named = (value: string, sensitive = false) => ({
    name: 'o',
    sensitive,
    value: { kind: 'string', value } as const,
  });
  expect(show(diffValues(undefined, named('a')))).toBe('+a');
  expect(show(diffValues(named('a'), named('a')))).toBe('a');
  expect(show(diffValues(named('a', true), named('b')))).toBe('~sensitive>sensitive');
  expect(show(diffValues(named('a', true), undefined))).toBe('-sensitive');
});
