import { parse } from 'lossless-json';
import { describe, expect, it } from 'vitest';
import { diffResource } from '#diff';
import { forcingPaths } from '../src/plan/changes.js';
import { diffLines } from '../src/plan/diff-lines.js';

function diffOf(before: object, after: object, more: { replacePaths?: string[][]; writeOnly?: string[] } = {}) {
  const side = (value: object) => ({ value: parse(JSON.stringify(value)) });
  return diffResource({
    before: side(before),
    after: side(after),
    replacePaths: [],
    writeOnly: [],
    secrets: new Set(),
    ...more,
  });
}

function lines(diff: ReturnType<typeof diffOf>, whole = false) {
  return diffLines(diff, whole).map(({ action, key, text, values = [], hidden }) => {
    const shown = values.map((value) => ('text' in value ? value.text : value.kind));
    return hidden ? `(${hidden.count} ${hidden.noun})` : [action, key, text, ...shown].filter(Boolean).join(' ');
  });
}

describe("a resource's rows", () => {
  it('count what is unchanged, but for the id and the neighbours of a change, until all is asked for', () => {
    const diff = diffOf(
      { id: 'i', size: 1, zones: 'abcde'.split('') },
      { id: 'i', size: 1, zones: 'abcdef'.split('') },
    );
    expect(lines(diff)).toEqual([
      'no-op id i',
      'update zones [',
      '(4 element)',
      'no-op e',
      'create f',
      'no-op ]',
      '(1 attribute)',
    ]);
    expect(lines(diff, true)).toEqual(expect.arrayContaining(['no-op size 1', 'no-op a']));
  });

  it('compare text of several lines line by line', () => {
    expect(lines(diffOf({ script: 'a\nb\n' }, { script: 'a\nc\n' }))).toEqual([
      'update script <<-EOT',
      'no-op a',
      'delete b',
      'create c',
      'no-op EOT',
    ]);
  });

  it('show both sides of a value that changes its shape', () => {
    expect(lines(diffOf({ to: ['a'] }, { to: 'a' }))).toEqual(['delete to [', 'delete a', 'delete ]', 'create to a']);
  });

  it('never hide a write-only attribute as unchanged', () => {
    expect(lines(diffOf({ n: 1 }, { n: 2 }, { writeOnly: ['key_wo'] }))).toContain('no-op key_wo write-only');
  });

  it('name the nested attribute that forces a replacement', () => {
    const replacePaths = [['disk', '0', 'kind']];
    const diff = diffOf({ disk: [{ kind: 'a', size: 1 }] }, { disk: [{ kind: 'b', size: 1 }] }, { replacePaths });
    expect(forcingPaths(diff)).toEqual(['disk[*].kind']);
  });
});
